# Each target installs what it needs, into ~/.cache/quorate or $QUORATE_CACHE. The lab takes Linux and root.
.PHONY: help demo test lint bench soak image generate

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

demo: ## start a local Kubernetes cluster, and run etcd on it with Quorate
	@scripts/demo

test: ## run the linters and every test
	@scripts/test

lint: ## run the linters alone
	@scripts/install rust lab checks && scripts/lint

bench: ## measure speed and memory
	@scripts/test bench

soak: ## run the long campaigns, in the simulator and in the lab, and an upgrade from the last release
	@scripts/test soak

image: ## build the operator's image archive and package the chart, into dist/
	@scripts/image

generate: ## rebuild the committed policy modules, CRDs and plain manifests
	@scripts/install rust lab && scripts/policies && scripts/manifests
