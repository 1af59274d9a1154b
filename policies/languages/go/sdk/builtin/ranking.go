// Package builtin has the built-in policies, to embed in your own.
//
// They decide as those in Rust do, but lack the settings windows, slowDiskAbove and leaderAvoidsCordonedNodes.
package builtin

import (
	"slices"

	"quorate.dev/policy"
)

// least gives the first of the members with the lowest rank. Ranks compare part by part.
func least(members policy.Members, rank func(policy.Member) []int) policy.Member {
	return slices.MinFunc(members, func(a, b policy.Member) int { return slices.Compare(rank(a), rank(b)) })
}

// ranks puts false below true.
func ranks(parts ...bool) []int {
	numbers := make([]int, len(parts))
	for index, part := range parts {
		if part {
			numbers[index] = 1
		}
	}
	return numbers
}

func leaderLast(member policy.Member) []int { return ranks(member.Leader) }

func all(members policy.Members, test func(policy.Member) bool) bool {
	return len(members.Where(test)) == len(members)
}

func valueOr(number *int64, fallback int64) int64 {
	if number == nil {
		return fallback
	}
	return *number
}
