# Most specs wait more than they compute, so more run at once than there are cores. The race detector makes them compute
# several times as much. RACE=1 turns it on, and RACE=all also for the command's specs, each of which starts whole sites.
COMMAND_RACE = $(filter all,$(RACE))
PACKAGES_AT_ONCE = $(if $(RACE),4,8)
SPECS_AT_ONCE = $(if $(COMMAND_RACE),2,$(if $(RACE),3,5))
go_test = CGO_ENABLED=$(if $(1),1,0) go $(2) -trimpath $(if $(1),-race)
COMMAND = harness/cmd/saltsim

.PHONY: bench build sim dist test test-packages test-command test-all lint clean

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./harness/cmd/saltsim ./implementation/cmd/saltgo

sim: build
	bin/saltsim run @core --jobs 3 --out out $(SIM_FLAGS)

dist:
	ci/dist

# Building first keeps the two halves from compiling the same packages at once.
test:
	$(call go_test,,build) ./...
	$(if $(RACE),$(call go_test,$(RACE),build) ./...)
	$(MAKE) --no-print-directory --keep-going --jobs 2 test-packages test-command

# Go's test cache cannot see into the programs that specs build and start, so it is off. make lint runs vet.
test-packages:
	$(call go_test,$(RACE),test) -vet=off -p $(PACKAGES_AT_ONCE) -count=1 -timeout 30m $$(go list ./... | grep -v /$(COMMAND)$$)

# go test runs a package's specs in turn, and the command's are too many for that.
test-command:
	$(call go_test,$(COMMAND_RACE),tool ginkgo) -procs $(SPECS_AT_ONCE) -timeout 30m -vet=off -succinct -no-color ./$(COMMAND)

test-all:
	SALTSIM_ALL=1 $(MAKE) test RACE=all

bench: build
	go test ./harness/internal/bench -count=1 -timeout 3h -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x

lint:
	ci/lint

clean:
	rm -rf bin out dist
