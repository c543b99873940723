# Every folder with a go.mod is a module of its own.
MODULES := $(sort $(patsubst %/go.mod,%,$(wildcard ./go.mod */go.mod */*/go.mod)))
TOOLS   := $(CURDIR)/.tools

# The race detector needs a C compiler. Kubernetes takes minutes to compile,
# so all checks use the same flags, and share one build of it.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)
test e2e lint api installs: export GOFLAGS := $(shell go env GOFLAGS) $(RACE)

# Programs come from conda-forge, unless these say where they are.
export KUBEBUILDER_ASSETS ?= $(TOOLS)/kubernetes/bin
export DOCKER_COMPOSE     ?= $(TOOLS)/compose/bin/docker-compose
GOLANGCI_LINT             ?= $(TOOLS)/golangci-lint-2.12.2/bin/golangci-lint

in_each_module = @set -e; for module in $(MODULES); do echo "== $$module"; (cd $$module && $(1)); done

.PHONY: test e2e lint bench api api-baseline installs portable

test: ## Every module's tests. Needs no server. Vetting is left to lint.
	$(call in_each_module,go test -vet=off ./...)

e2e: $(KUBEBUILDER_ASSETS)/kube-apiserver $(DOCKER_COMPOSE) ## Tests against a real API server and Compose.
	@set -e; for module in adapters/* examples; do \
	  (cd $$module && go test -vet=off -tags e2e -run E2E -count=1 -timeout 15m $$(find . -name '*e2e_test.go' -exec dirname {} \; | sort -u)); \
	done

$(TOOLS)/kubernetes/bin/kube-apiserver:
	micromamba create -q -y -p $(TOOLS)/kubernetes -c conda-forge kubernetes-server kubernetes-client etcd

$(TOOLS)/compose/bin/docker-compose:
	micromamba create -q -y -p $(TOOLS)/compose -c conda-forge docker-compose

lint: $(GOLANGCI_LINT) ## gofmt, go vet and golangci-lint, tests included.
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); [ -z "$$unformatted" ] || { echo "not formatted: $$unformatted"; exit 1; }
	$(call in_each_module,go mod tidy -diff && go vet -tags e2e ./... && $(GOLANGCI_LINT) run ./...)

$(TOOLS)/golangci-lint-%/bin/golangci-lint:
	micromamba create -q -y -p $(TOOLS)/golangci-lint-$* -c conda-forge golangci-lint=$*

api: ## That no change to the public API breaks a caller.
	scripts/api

api-baseline: ## Takes the public API as it is now for the promise.
	scripts/api -w

portable: ## That the root builds elsewhere, and that digests and records are the same on 32 bits.
	for target in windows/amd64 darwin/arm64 linux/arm js/wasm; do GOOS=$${target%/*} GOARCH=$${target#*/} go build ./... || exit 1; done
	GOARCH=386 go test -vet=off ./hash ./diff ./observe ./internal/value

installs: ## That users can install each module from the last commit.
	scripts/installs

BENCH ?= .
COUNT ?= 1

bench: ## Prints a table of ratios, for one core. It takes four minutes for each COUNT, and several GB of memory.
	@mkdir -p $(TOOLS)
	go -C internal/peerbench test -run '^$$' -bench '$(BENCH)' -count $(COUNT) -cpu 1 -timeout 2h . >$(TOOLS)/bench.txt || { cat $(TOOLS)/bench.txt; exit 1; }
	@go -C internal/peerbench run ./ratios <$(TOOLS)/bench.txt
