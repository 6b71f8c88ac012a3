# Most specs wait more than they compute, so more run at once than there are cores. The race detector, which RACE=1
# turns on, makes them compute several times as much.
PACKAGES_AT_ONCE = $(if $(RACE),4,8)
SPECS_AT_ONCE = $(if $(RACE),2,5)
TEST_ENV = CGO_ENABLED=$(if $(RACE),1,0)
TEST_FLAGS = -trimpath $(if $(RACE),-race)
COMMAND = harness/cmd/saltsim

.PHONY: bench build sim dist test test-packages test-command test-all lint clean

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./harness/cmd/saltsim ./implementation/cmd/saltgo

sim: build
	bin/saltsim run @core --out out $(SIM_FLAGS)

dist:
	ci/dist

# Building first keeps the two halves from compiling the same packages at once.
test:
	$(TEST_ENV) go build $(TEST_FLAGS) ./...
	$(MAKE) --no-print-directory --keep-going --jobs 2 test-packages test-command

# Go's test cache cannot see into the programs that specs build and start, so it is off. make lint runs vet.
test-packages:
	$(TEST_ENV) go test $(TEST_FLAGS) -vet=off -p $(PACKAGES_AT_ONCE) -count=1 -timeout 30m $$(go list ./... | grep -v /$(COMMAND)$$)

# go test runs a package's specs in turn, and the command's are too many for that.
test-command:
	$(TEST_ENV) go tool ginkgo $(TEST_FLAGS) -procs $(SPECS_AT_ONCE) -timeout 30m -vet=off -succinct -no-color ./$(COMMAND)

test-all:
	SALTSIM_ALL=1 $(MAKE) test RACE=1

bench: build
	go test ./harness/internal/bench -count=1 -timeout 60m -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x

lint:
	ci/lint

clean:
	rm -rf bin out dist
