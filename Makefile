export CGO_ENABLED = 0

# Only the companion's programs get these tags: purego also turns off the
# assembly in the libraries that deskrig hashes and compresses with.
COMPANION = purego,gtk3
QUICK = ./internal/... ./e2e/core ./e2e/terminal ./e2e/files ./e2e/history ./e2e/process ./e2e/guard

# The end-to-end tests build the program themselves, which go test's cache cannot see.
TEST = go test -count=1 -timeout 20m

.PHONY: build install unit test test-rest test-firefox test-ssh race limits lint vet generate bench

build:
	go build -o .build/deskrig ./cmd/deskrig

install:
	go install ./cmd/deskrig
	go install -tags $(COMPANION) ./cmd/deskrig-speech ./cmd/deskrig-companion

# No test here builds or starts deskrig.
unit:
	go test ./internal/...

test:
	$(TEST) $(QUICK)

# Real agents, browsers, desktops, models, packages and Wine.
test-rest:
	$(TEST) $$(go list ./... | grep -vxF "$$(go list $(QUICK))")

test-firefox:
	DESKRIG_TEST_BROWSER=firefox $(TEST) ./e2e/page

# Through a jump host. DESKRIG_TEST_HOST=far is the same without one.
test-ssh:
	DESKRIG_TEST_HOST=$${DESKRIG_TEST_HOST:-beyond} $(TEST) ./e2e/files ./e2e/terminal

# The large calls are a test of memory, and take over a minute under the race detector.
race:
	CGO_ENABLED=1 $(TEST) -race -skip LargeCallsWaitTheirTurn ./e2e/core ./e2e/history ./internal/guard/consent ./internal/guard/audit ./internal/agents/tasks ./internal/terminal
	CGO_ENABLED=1 $(TEST) -race ./e2e/terminal -run FiveHundred

limits:
	go test -count=1 -timeout 30m -tags limits -v ./e2e/limits

lint:
	golangci-lint run --allow-parallel-runners --build-tags soak,limits,release ./...
	golangci-lint run --allow-parallel-runners --build-tags $(COMPANION) ./cmd/deskrig-companion ./internal/companion/overlay/...

vet:
	for os in linux darwin windows; do \
		GOOS=$$os go vet -tags soak,limits,release ./... && GOOS=$$os go vet -tags $(COMPANION) ./cmd/deskrig-companion ./internal/companion/overlay/... || exit; \
	done

generate:
	$(TEST) ./internal/daemon -run MatchTheDeclarations -update

bench:
	go run ./bench
