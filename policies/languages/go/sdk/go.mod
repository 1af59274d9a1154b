module quorate.dev/policy

go 1.26
