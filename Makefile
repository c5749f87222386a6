# The one entry point. `make help` lists the targets.

PREFIX ?= /usr/local
UNIT_DIR ?= $(PREFIX)/lib/systemd/system
ZSH_DIR ?= $(PREFIX)/share/zsh/site-functions
BUILD ?= build
CFLAGS ?= -O2 -g
RUN_DIR ?= var
FUZZ_SECONDS ?= 60
YARDSTICK ?= ../shared/tools/ceiling.c
MATRIX_YARDSTICK ?= ../shared/tools/matrix.c
BUILT_YARDSTICK = $(if $(wildcard $(YARDSTICK)),$(BUILD)/yardstick)
BUILT_MATRIX_YARDSTICK = $(if $(wildcard $(MATRIX_YARDSTICK)),$(BUILD)/matrix-yardstick)
PARTS ?= all

# Goals that install packages build in a second make, which then sees what was installed.
SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$$(nproc))
SANITIZED = $(BUILD)/sanitize
SANITIZERS = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
# The folders of agent/os and common/os that hold this system's own code. cross.mk builds for the other.
SYSTEM = linux
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. $(LANGUAGE_$(SYSTEM))
LANGUAGE_windows = -Icommon/os/windows/include -include gnu.h -D_WIN32_WINNT=0x0a00 -DPCRE2_STATIC -DSODIUM_STATIC
PKG_CONFIG = pkg-config
COMMON_LIBRARIES = libcurl libsodium jansson inih libpcre2-8
AGENT_LIBRARIES = OpenCL libuv $(COMMON_LIBRARIES)
SERVER_LIBRARIES = libmicrohttpd gnutls libpq expat zlib $(COMMON_LIBRARIES)
includes = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))
link = echo "link $@" && mkdir -p $(@D) && \
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(1)) -lm $(LIBRARIES_$(SYSTEM))
LIBRARIES_linux = -pthread -ldl

find_files = $(sort $(shell find $(1) -type f -name '$(2)'))
WINDOWS_SOURCES := $(call find_files,agent/os/windows common/os/windows,*.c)
LINUX_SOURCES := $(call find_files,agent/os/linux common/os/linux,*.c)
sources = $(filter-out $(if $(filter windows,$(SYSTEM)),$(LINUX_SOURCES),$(WINDOWS_SOURCES)),$(call find_files,$(1),*.c))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
COMMON_OBJECTS := $(call objects,$(call sources,common))
AGENT_OBJECTS := $(call objects,$(call sources,agent)) $(BUILD)/embedded/kernels.o
SERVER_OBJECTS := $(call objects,$(call sources,server)) \
	$(addprefix $(BUILD)/embedded/,migrations.o definitions.o queries.o web.o commands.o)
SQL_DEFINITIONS := $(call find_files,sql/functions sql/views,*.sql)
C_SOURCES := $(call sources,common agent server tests)
C_FILES := $(call find_files,common agent server tests,*.[ch]) $(wildcard kernels/*.cl examples/*.cl)
# A source archive brings the dashboard bundled, and then needs no Node. The sanitized server embeds the same bundle
# as the plain one.
BUNDLED = $(wildcard web/bundle)
WEB ?= $(or $(BUNDLED),$(BUILD)/web)
WEB_PACKAGES = $(if $(BUNDLED),,web)
VERSION := $(shell sed -n 's/.*CLFLEET_VERSION "\(.*\)"/\1/p' common/base.h)
ARCHIVE = $(BUILD)/clfleet-$(VERSION).tar.gz
WEB_FILES = $(WEB)/app.js $(WEB)/app.css web/index.html web/favicon.svg docs/openapi.json
API_TYPES = web/src/api/openapi.d.ts
NODE_MODULES = node_modules/.package-lock.json

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all agent server run demo test test-quick test-citus fuzz rehearse lint format manual install install-agent install-server dist deb packages clean help \
	bench bench-agent bench-daemon bench-server bench-ingest bench-scale bench-history bench-bad-hosts bench-together bench-faults lint-nvml \
	has-agent-packages has-server-packages has-web-packages test-programs fakes tidy

all: agent server ## Build build/clfleet-agent and build/clfleet-server
agent: $(BUILD)/clfleet-agent ## Build the agent alone; needs nothing of the server's or the web's
server: $(BUILD)/clfleet-server ## Build the server with its dashboard

run: ## Install what is missing, measure this machine and serve the results
	@scripts/packages install agent server $(WEB_PACKAGES) run
	@$(SUBMAKE) all
	@exec scripts/run-here "$(BUILD)" "$(RUN_DIR)"

demo: ## Install what is missing and serve a simulated fleet, to see what the dashboard does
	@scripts/packages install server web run
	@$(SUBMAKE) server
	@exec scripts/demo "$(BUILD)" "$(RUN_DIR)"

test: ## Install what is missing and run every test, with ASan and UBSan
	@scripts/packages install agent server web run test
	@$(SUBMAKE) all fakes $(WEB)/LICENSES $(NODE_MODULES)
	@$(SUBMAKE) BUILD=$(SANITIZED) WEB=$(WEB) CFLAGS='-O1 -g $(SANITIZERS)' \
		LDFLAGS='-static-libasan -static-libubsan' test-programs
	@tests/run "$(BUILD)" $(TESTS)

# The files of the edit loop: those that take a few seconds each, and measure nothing.
QUICK_TESTS = tests/unit/unit.test.js \
	$(patsubst %,tests/e2e/%.test.js,check-in definitions enrolment ingest manual openapi reading settings)
test-quick: ## The edit loop: build what has changed, and run the unit tests and the quickest end-to-end ones
	@$(MAKE) --no-print-directory test TESTS='$(QUICK_TESTS)'

CITUS_TESTS = $(patsubst %,tests/e2e/%.test.js,acceptance alerts analysis bad-hosts check-in citus faults findings hidden-faults \
	hosts identities import import-clpeak import-tools import-undo ingest monitoring moves news node-findings openapi reading references remote rollouts routing upkeep views)
test-citus: ## Run the server's tests on a Citus coordinator with two workers, if Citus is installed
	@$(MAKE) --no-print-directory test TESTS='--citus $(CITUS_TESTS)'

fuzz: ## Fuzz the run decoder, the importers, the manifest reader and analysis with libFuzzer, for FUZZ_SECONDS each
	@scripts/packages install agent server $(WEB_PACKAGES) fuzz
	@$(SUBMAKE) BUILD=$(BUILD)/fuzz WEB=$(WEB) CC=clang \
		CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link -fsanitize-ignorelist=tests/fuzz/ignored-checks.txt' \
		LDFLAGS=-fsanitize=fuzzer $(FUZZ_TARGETS:%=$(BUILD)/fuzz/tests/fuzz-%)
	@tests/fuzz/run "$(BUILD)/fuzz" $(FUZZ_SECONDS) $(FUZZ_TARGETS)

rehearse: ## As root: follow the README, enrol a lab and upgrade one, in clean Debian 12 machines
	@scripts/packages install rehearsal web
	tests/rehearsal/checkout "$(BUILD)/rehearsal"
	tests/rehearsal/lab "$(BUILD)/rehearsal"
	tests/rehearsal/upgrade "$(BUILD)/rehearsal"

lint: ## Install what is missing and run the formatters' checks, the linters and the type checker
	@scripts/packages install agent server web test lint
	@$(SUBMAKE) $(API_TYPES)
	scripts/check-layers
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck .ci/run scripts/* tests/run tests/fuzz/run $(filter-out %.js,$(wildcard tests/rehearsal/*)) deploy/slurm/* deploy/nhc/* \
		deploy/debian/*.postinst deploy/linux/accounts deploy/linux/install
	npx --no-install prettier --log-level warn --check .
	npx --no-install eslint --max-warnings 0 .
	npx --no-install tsc -p web
	@$(SUBMAKE) BUILD=$(BUILD)/strict WEB=$(WEB) WERROR=-Werror test-programs tidy \
		fakes $(BUILD)/strict/tests/bench

lint-nvml: ## Hold the agent's declarations of NVML against NVIDIA's header, whose path is NVML_HEADER
	$(CC) $(LANGUAGE) -fsyntax-only -DNVML_NO_UNVERSIONED_FUNC_DEFS -Wno-deprecated-declarations \
		-include "$(or $(NVML_HEADER),/usr/local/cuda/include/nvml.h)" tests/fake_nvml/header.c

format: $(NODE_MODULES) ## Rewrite the code as `make lint` wants it laid out
	clang-format -i $(C_FILES)
	npx --no-install prettier --log-level warn --write .

manual: all ## Write the manual's pages of commands and settings from the programs' own tables
	for name in agent server; do $(BUILD)/clfleet-$$name --markdown >docs/clfleet-$$name.md || exit; done

bench: ## Run the benchmarks, one after the other
	@$(MAKE) --no-print-directory -j1 -k bench-ingest bench-scale bench-history bench-bad-hosts bench-server bench-daemon \
		bench-together bench-faults bench-agent

bench-server: ## Time import, pages and analysis on 10,000 simulated devices; FLEET="METRICS DAYS" sizes their history
	@scripts/packages install server web run test
	@$(SUBMAKE) server
	@tests/run "$(BUILD)" --bench fleet $(FLEET)

bench-ingest: ## Compare ingest with pgbench on the same writes, and let 1,000 agents report at once
	@scripts/packages install server web run test
	@$(SUBMAKE) server
	@tests/run "$(BUILD)" --bench ingest 40 1 real; tests/run "$(BUILD)" --bench ingest

bench-scale: ## Time findings and every page's requests on 1,000 to 100,000 simulated devices; needs 20 GB of disk
	@scripts/packages install server web run test
	@$(SUBMAKE) server
	@tests/run "$(BUILD)" --bench scale $(SIZES)

bench-history bench-bad-hosts: bench-%:
	@scripts/packages install server web run test
	@$(SUBMAKE) server
	@tests/run "$(BUILD)" --bench $*
bench-history: ## Compare the cost of a new run with one history and with ten times as much
bench-bad-hosts: ## Time another host's finding with and without hosts that send far too much

bench-daemon: ## Measure an idle daemon's memory and CPU time, over HTTP and HTTPS; takes five minutes
	@scripts/packages install agent server web run test
	@$(SUBMAKE) all
	@tests/run "$(BUILD)" --bench daemon

bench-together: ## Measure how far apart two devices start, and how they slow each other when they share cores
	@scripts/packages install agent server web run test
	@$(SUBMAKE) all fakes
	@tests/run "$(BUILD)" --bench together

bench-faults: ## Put 300 simulated faults into burns, one each, and time a cached check; takes a quarter of an hour
	@scripts/packages install agent server web run test
	@$(SUBMAKE) all fakes
	@tests/run "$(BUILD)" --bench faults

bench-agent: ## Compare with clpeak, other PEERS and an EARLIER agent (binaries) and the yardsticks, in one sitting
	@scripts/packages install agent driver bench
	@$(SUBMAKE) agent fakes $(BUILD)/tests/bench $(BUILT_YARDSTICK) $(BUILT_MATRIX_YARDSTICK)
	@$(BUILD)/tests/bench "$(PARTS)" $(BUILD)/clfleet-agent "$(BUILT_YARDSTICK)" "$(BUILT_MATRIX_YARDSTICK)" \
		$(abspath $(BUILD))/tests/fake_driver.so "$(EARLIER)" clpeak $(PEERS)

install: install-agent install-server ## Install both programs and the manual under DESTDIR and PREFIX
	install -D -m 644 -t "$(SHARE)/doc/clfleet" README.md CHANGELOG.md LICENSE
	find docs examples commands deploy -type f -not -path 'deploy/debian/*' -exec install -D -m 644 {} "$(SHARE)/doc/clfleet/{}" ';'

SHARE = $(DESTDIR)$(PREFIX)/share
install-agent: ## Install only the agent, with its man page, completion and systemd unit; likewise install-server
install-agent install-server: install-%: %
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/clfleet-$*
	$(BUILD)/clfleet-$* --man-page >$(BUILD)/clfleet-$*.1
	install -D -m 644 -t "$(SHARE)/man/man1" $(BUILD)/clfleet-$*.1
	for shell in bash zsh fish; do $(BUILD)/clfleet-$* --completion $$shell >$(BUILD)/clfleet-$*.$$shell || exit; done
	install -D -m 644 $(BUILD)/clfleet-$*.bash "$(SHARE)/bash-completion/completions/clfleet-$*"
	install -D -m 644 $(BUILD)/clfleet-$*.zsh "$(DESTDIR)$(ZSH_DIR)/_clfleet-$*"
	install -D -m 644 -t "$(SHARE)/fish/vendor_completions.d" $(BUILD)/clfleet-$*.fish
	sed 's|/usr/bin/clfleet-|$(PREFIX)/bin/clfleet-|' deploy/systemd/clfleet-$*.service >$(BUILD)/clfleet-$*.service
	install -D -m 644 -t "$(DESTDIR)$(UNIT_DIR)" $(BUILD)/clfleet-$*.service

dist: ## Build a source archive with the dashboard bundled; it builds without Node or a network
	@scripts/packages install $(WEB_PACKAGES) dist
	@$(SUBMAKE) $(WEB)/app.js $(WEB)/LICENSES
	@scripts/dist "$(WEB)" "$(ARCHIVE)"

deb: dist ## Build the Debian packages clfleet-agent and clfleet-server into build/
	@scripts/packages install agent server deb
	@scripts/deb "$(ARCHIVE)" $(VERSION)

packages: ## Install what building and running need, and nothing else
	@scripts/packages install agent server $(WEB_PACKAGES) run

clean: ## Remove what was built; the results of `make run` stay
	rm -rf $(BUILD) $(API_TYPES)

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile cross.mk | awk -F'|' '{ printf "  make %-14s %s\n", $$1, $$2 }'

has-agent-packages has-server-packages has-web-packages: has-%-packages:
	@scripts/packages check $*

include cross.mk

# Programs

$(BUILD)/clfleet-agent: $(AGENT_OBJECTS) $(COMMON_OBJECTS)
	@$(call link,$(AGENT_LIBRARIES))

$(BUILD)/clfleet-server: $(SERVER_OBJECTS) $(COMMON_OBJECTS)
	@$(call link,$(SERVER_LIBRARIES)) -lcsv

$(BUILD)/objects/%.o: LIBRARIES = $(AGENT_LIBRARIES)
$(BUILD)/objects/common/%.o: LIBRARIES = $(COMMON_LIBRARIES)
$(BUILD)/objects/server/%.o $(BUILD)/objects/tests/fuzz/analysis.o: LIBRARIES = $(SERVER_LIBRARIES)
ifndef IS_CROSS
$(AGENT_OBJECTS): | has-agent-packages
$(SERVER_OBJECTS): | has-server-packages
$(COMMON_OBJECTS): | $(if $(filter server install-server,$(MAKECMDGOALS)),has-server-packages,has-agent-packages)
endif

$(BUILD)/objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(call includes,$(LIBRARIES)) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES)))

# Embedded files. A folder is a prerequisite so that removing a file from it counts as a change.

$(BUILD)/embedded/kernels.c: $(sort $(wildcard kernels/*.cl)) kernels
$(BUILD)/embedded/migrations.c: $(sort $(wildcard sql/migrations/*.sql)) sql/migrations
$(BUILD)/embedded/queries.c: $(sort $(wildcard sql/queries/*.sql)) sql/queries
$(BUILD)/embedded/commands.c: $(sort $(wildcard commands/*.ini)) commands
$(BUILD)/embedded/web.c: $(WEB_FILES)

$(BUILD)/embedded/definitions.c: $(SQL_DEFINITIONS) sql/functions sql/views scripts/embed scripts/sql-order
	@mkdir -p $(@D)
	@ordered=$$(scripts/sql-order $(SQL_DEFINITIONS)) && scripts/embed EMBEDDED_DEFINITIONS $$ordered >$@

$(BUILD)/embedded/%.c: scripts/embed
	@mkdir -p $(@D)
	@scripts/embed EMBEDDED_$$(echo $* | tr a-z A-Z) $(filter %.cl %.sql %.ini $(WEB_FILES),$^) >$@

$(BUILD)/embedded/%.o: $(BUILD)/embedded/%.c
	@$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# Dashboard

$(NODE_MODULES): package.json package-lock.json | has-web-packages
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(API_TYPES): docs/openapi.json $(NODE_MODULES)
	node_modules/.bin/openapi-typescript $< --output $@ --default-non-nullable=false --empty-objects-unknown

ifeq ($(BUNDLED),)
$(WEB)/app.js $(WEB)/app.css &: $(filter-out $(API_TYPES),$(call find_files,web,*)) $(NODE_MODULES)
	@echo "bundle $(WEB)/app.js"
	@node_modules/.bin/esbuild app=web/src/main.tsx --bundle --minify --target=es2020 --log-level=warning \
		--outdir=$(WEB)

# The bundle holds other people's libraries, whose notices must travel with it.
$(WEB)/LICENSES: $(NODE_MODULES)
	@mkdir -p $(@D)
	@npm ls --omit=dev --all --parseable | tail -n +2 | sort | while read -r folder; do \
		printf '\n==== %s\n\n' "$${folder##*node_modules/}" && cat "$$folder"/LICEN[CS]E* || exit; done >$@
endif

# Tests, benchmarks and lint

FUZZ_TARGETS = run import manifest analysis
test-programs: all $(BUILD)/tests/unit $(BUILD)/tests/matrix-instructions $(FUZZ_TARGETS:%=$(BUILD)/tests/seeded-%)

# Both programs without their mains. A test links what it calls.
TESTED_SERVER_OBJECTS ?= $(SERVER_OBJECTS)
$(BUILD)/tests/parts.a: $(filter-out %/main.o,$(AGENT_OBJECTS) $(TESTED_SERVER_OBJECTS)) $(COMMON_OBJECTS)
	@mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

UNIT_SOURCES ?= $(wildcard tests/unit/*.c)
$(BUILD)/tests/unit: $(call objects,$(UNIT_SOURCES)) $(BUILD)/tests/parts.a
	@$(call link,$(AGENT_LIBRARIES) cmocka)

$(BUILD)/tests/matrix-instructions: $(call objects,tests/support/matrix_instructions.c) $(BUILD)/tests/parts.a
	@$(call link,$(AGENT_LIBRARIES))

$(BUILD)/tests/seeded-%: $(call objects,tests/fuzz/seeded.c tests/fuzz/fuzz.c tests/fuzz/%.c) $(BUILD)/tests/parts.a
	@$(call link,$(AGENT_LIBRARIES) $(SERVER_LIBRARIES)) -lcsv

$(BUILD)/tests/fuzz-%: $(call objects,tests/fuzz/fuzz.c tests/fuzz/%.c) $(BUILD)/tests/parts.a
	@$(call link,$(AGENT_LIBRARIES) $(SERVER_LIBRARIES)) -lcsv

$(BUILD)/tests/bench: $(call objects,$(wildcard tests/bench/*.c)) $(COMMON_OBJECTS)
	@$(call link,$(COMMON_LIBRARIES))

FAKES = $(BUILD)/tests/fake_driver.so $(BUILD)/tests/nvml/libnvidia-ml.so.1
fakes: $(FAKES)
$(BUILD)/tests/fake_driver.so: $(wildcard tests/fake_driver/*)
$(BUILD)/tests/nvml/libnvidia-ml.so.1: tests/fake_nvml/nvml.c
$(FAKES):
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -shared -fPIC -Wl,-Bsymbolic -o $@ $(filter %.c,$^) -ldl

$(BUILD)/yardstick: $(YARDSTICK)
$(BUILD)/matrix-yardstick: $(MATRIX_YARDSTICK)
$(BUILD)/yardstick $(BUILD)/matrix-yardstick:
	@mkdir -p $(@D)
	@$(CC) -O2 -o $@ $< -lOpenCL -lm

tidy: $(patsubst %.c,$(BUILD)/objects/%.tidy,$(C_SOURCES) $(WINDOWS_SOURCES))

# With MinGW's headers, and this system's for the libraries.
$(WINDOWS_SOURCES:%.c=$(BUILD)/objects/%.tidy): $(BUILD)/objects/%.tidy: %.c $(call find_files,agent/os common,*.h) .clang-tidy
	@echo "clang-tidy $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- --target=x86_64-w64-mingw32 $(LANGUAGE) $(LANGUAGE_windows) -nostdlibinc \
		-isystem /usr/x86_64-w64-mingw32/include -idirafter /usr/include -fno-caret-diagnostics
	@touch $@

$(BUILD)/objects/%.tidy: %.c $(BUILD)/objects/%.o .clang-tidy
	@echo "clang-tidy $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) $(call includes,$(AGENT_LIBRARIES) $(SERVER_LIBRARIES)) \
		-fno-caret-diagnostics
	@touch $@
