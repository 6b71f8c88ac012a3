# Go's test cache cannot see into the programs that specs build and start, so it is off.
# Most suites wait more than they compute, so more of them run at once than there are cores.
GO_TEST = go test -p 4 -count=1 -race -trimpath -timeout 30m

.PHONY: bench build sim dist test test-all lint clean

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./harness/cmd/saltsim ./implementation/cmd/saltgo

sim: build
	bin/saltsim run @core --out out $(SIM_FLAGS)

dist:
	ci/dist

test:
	$(GO_TEST) ./...

test-all:
	SALTSIM_ALL=1 $(GO_TEST) ./...

bench: build
	go test ./harness/internal/bench -count=1 -timeout 60m -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x

lint:
	ci/lint

clean:
	rm -rf bin out dist
