# Every folder with a go.mod is a module of its own.
MODULES := $(sort $(patsubst %/go.mod,%,$(wildcard ./go.mod */go.mod */*/go.mod)))
TOOLS   := $(CURDIR)/.tools

# The race detector needs a C compiler. Kubernetes takes minutes to compile,
# so all checks use the same flags, and share one build of it.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)
test test-next e2e e2e-kubernetes e2e-compose e2e-docker lint api api-baseline installs: export GOFLAGS := $(shell go env GOFLAGS) $(RACE)

# Programs come from conda-forge, unless these say where they are.
export KUBEBUILDER_ASSETS ?= $(TOOLS)/kubernetes/bin
export DOCKER_COMPOSE     ?= $(TOOLS)/compose/bin/docker-compose
export POSTGRESQL_BIN     ?= $(TOOLS)/postgresql/bin
GOLANGCI_LINT             ?= $(TOOLS)/golangci-lint-2.12.2/bin/golangci-lint

in_each_module = @set -e; for module in $(MODULES); do echo "== $$module"; (cd $$module && $(1)); done

.PHONY: test test-next e2e e2e-kubernetes e2e-releases e2e-compose e2e-docker engine lint bench api api-baseline installs portable

test: ## Every module's tests. Needs no server. Vetting is left to lint.
	$(call in_each_module,go test -vet=off ./...)

# The adapter requires the oldest k8s.io that it supports. These are the newest.
NEXT := $(patsubst %,k8s.io/%@v0.37.2,api apiextensions-apiserver apimachinery apiserver client-go kube-aggregator) sigs.k8s.io/controller-runtime@v0.25.3

test-next: ## The Kubernetes adapter's tests with k8s.io v0.37. It works on a copy of go.mod.
	mkdir -p $(TOOLS)/next && cp adapters/kube/go.mod adapters/kube/go.sum $(TOOLS)/next
	go -C adapters/kube get -modfile $(TOOLS)/next/go.mod $(NEXT)
	go -C adapters/kube test -modfile $(TOOLS)/next/go.mod -mod mod -vet=off ./...

e2e_in = @set -e; for module in $(1); do \
	  (cd $$module && go test -vet=off -tags e2e -run E2E -count=1 -timeout 15m $$(find . -name '*e2e_test.go' $(2) -exec dirname {} \; | sort -u)); \
	done

e2e: $(KUBEBUILDER_ASSETS)/kube-apiserver $(DOCKER_COMPOSE) $(POSTGRESQL_BIN)/postgres engine ## Tests against a real API server, the newest, Compose, Podman and PostgreSQL.
	$(call e2e_in,adapters/* examples)

e2e-kubernetes: $(KUBEBUILDER_ASSETS)/kube-apiserver ## Those of them that need the API server.
	$(call e2e_in,adapters/kube examples,-not -path './compose/*' -not -path './grants/*')

e2e-compose: $(DOCKER_COMPOSE) engine ## Those of them that need Compose or Podman.
	$(call e2e_in,adapters/compose)
	$(call e2e_in,examples,-path './compose/*')

e2e-docker: $(DOCKER_COMPOSE) engine $(TOOLS)/docker/usr/sbin/dockerd ## Those that need an engine, on Debian's Docker.
	DOCKERD=$(TOOLS)/docker/usr/sbin/dockerd go -C examples test -vet=off -tags e2e -run E2E -count=1 -timeout 15m ./compose

RELEASES ?= 1.31 1.32 1.33 1.34

e2e-releases: $(RELEASES:%=$(TOOLS)/kubernetes-%/bin/kube-apiserver) ## The same, on each of RELEASES.
	@set -e; for release in $(RELEASES); do \
	  echo "== Kubernetes $$release"; $(MAKE) --no-print-directory e2e-kubernetes KUBEBUILDER_ASSETS=$(TOOLS)/kubernetes-$$release/bin; \
	done

$(TOOLS)/kubernetes-%/bin/kube-apiserver:
	micromamba create -q -y -p $(TOOLS)/kubernetes-$* -c conda-forge kubernetes-server=$* kubernetes-client=$* etcd

$(TOOLS)/kubernetes/bin/kube-apiserver:
	micromamba create -q -y -p $(TOOLS)/kubernetes -c conda-forge kubernetes-server kubernetes-client etcd

$(TOOLS)/compose/bin/docker-compose:
	micromamba create -q -y -p $(TOOLS)/compose -c conda-forge docker-compose

# The tests start their engines with scripts/engine, which needs root.
ENGINE_PACKAGES := podman crun netavark aardvark-dns catatonit iptables iproute2 busybox-static

engine: ## Installs Podman from Debian's packages, unless it is there.
	@[ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(ENGINE_PACKAGES) 2>&1 | sort -u)" = installed ] || \
	  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(ENGINE_PACKAGES); }

# Unpacked and not installed, so that no service starts.
$(TOOLS)/docker/usr/sbin/dockerd:
	mkdir -p $(TOOLS)/docker && cd $(TOOLS)/docker && apt-get update -qq && apt-get download -qq docker.io containerd runc tini && \
	  for package in *.deb; do dpkg -x $$package . && rm $$package; done && ln -sf tini-static usr/bin/docker-init

$(TOOLS)/postgresql/bin/postgres:
	micromamba create -q -y -p $(TOOLS)/postgresql -c conda-forge postgresql

lint: $(GOLANGCI_LINT) ## gofmt, go vet and golangci-lint, tests included.
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); [ -z "$$unformatted" ] || { echo "not formatted: $$unformatted"; exit 1; }
	$(call in_each_module,go mod tidy -diff && go vet -tags e2e ./... && $(GOLANGCI_LINT) run ./...)

$(TOOLS)/golangci-lint-%/bin/golangci-lint:
	micromamba create -q -y -p $(TOOLS)/golangci-lint-$* -c conda-forge golangci-lint=$*

api: ## That no change to the public API, or to the flags of the examples, breaks a caller.
	scripts/api
	scripts/examples

api-baseline: ## Takes the public API as it is now for the promise.
	scripts/api -w
	scripts/examples -w

portable: ## That the root builds elsewhere, and that digests and records are the same on 32 bits.
	for target in windows/amd64 darwin/arm64 linux/arm js/wasm; do GOOS=$${target%/*} GOARCH=$${target#*/} go build ./... || exit 1; done
	GOARCH=386 go test -vet=off ./hash ./diff ./observe ./internal/value

installs: ## That users can install each module from the last commit.
	scripts/installs

BENCH ?= .
COUNT ?= 1

bench: ## Prints a table of ratios, for one core. It takes ten minutes for each COUNT, and several GB of memory.
	@mkdir -p $(TOOLS)
	go -C internal/peerbench test -run '^$$' -bench '$(BENCH)' -count $(COUNT) -cpu 1 -timeout 2h . >$(TOOLS)/bench.txt || { cat $(TOOLS)/bench.txt; exit 1; }
	@go -C internal/peerbench run ./ratios <$(TOOLS)/bench.txt
