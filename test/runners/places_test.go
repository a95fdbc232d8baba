//go:build linux

package runners_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
)

// newMonorepo has the secret X and the setting MODE, whose values start with root, prod or apix: the default profile,
// the profile prod, and the folder api. Only prod has LIVE, and only api has LOCAL.
func newMonorepo(t *testing.T, programs ...string) *project {
	p := newProject(t, programs...)
	p.Write("pentect.toml", "[secrets]\nX = {}\n[settings]\nMODE = 'root'\nWORDS = 'a b'\n[profiles.prod.settings]\nMODE = 'prod'\nWORDS = 'c d'\n")
	p.Write("api/pentect.toml", "[secrets]\nX = {}\n[settings]\nMODE = 'apix'\nLOCAL = 'only'\n")
	p.Bash(`set -e; set_() { echo "$1` + harness.Token() + `" | pentect set --no-keep "${@:2}"; }
		set_ root X; set_ prod --profile prod X; set_ live --profile prod LIVE; cd api; set_ apix X`).OK(t)
	return p
}

// prints checks that each line succeeds with these words.
func (p *project) prints(want string, lines ...string) {
	p.T.Helper()
	for _, line := range lines {
		result := p.Bash(line)
		if got := strings.Join(strings.Fields(result.Stdout), " "); got != want || result.Status != 0 {
			p.T.Errorf("%s\nprinted %q and not %q, with status %d\n%s", line, got, want, result.Status, result.Stderr)
		}
	}
}

func TestMakeLooksNamesUpWhereARecipeRuns(t *testing.T) {
	p := newMonorepo(t, "make")
	const show = `printf '%.4s\n' $(PENTECT_X) $$PENTECT_X '$(COPY)' $(PENTECT_MODE) $$PENTECT_MODE`
	const makefile = "COPY := $(PENTECT_X)\na:\n\t@" + show + "\nprod: export PENTECT_PROFILE=prod\nprod: a\n" +
		"sub:\n\t@$(MAKE) -s -C api a\nagain:\n\t@$(MAKE) -s a PENTECT_PROFILE=prod\ncd:\n\t@cd api && " + show + "\n" +
		"computed:\n\t@for d in api; do cd $$d; " + show + "; done\n" +
		"words live key: export PENTECT_PROFILE=prod\nwords:\n\t@printf '%s,' $(PENTECT_WORDS)\n" +
		"live:\n\t@printf %.4s $(PENTECT_LIVE)\nlocal:\n\t@cd api && echo $(PENTECT_LOCAL)\n" +
		"key: export KEY = $(PENTECT_X)\nkey:\n\t@printf %.4s $$KEY\n" +
		"nested:\n\t@pentect exec --env KEY=$(PENTECT_X) -- printenv KEY | cut -c1-4\n"
	p.Write("Makefile", makefile)
	p.Write("api/Makefile", makefile)
	p.Write("hooked.sh", "eval \"$(pentect hook bash)\"\nmake -s \"$@\"\n")
	for want, calls := range map[string][]string{
		"root": {"a"},
		"prod": {"prod", "a PENTECT_PROFILE=prod", "again"},
		"apix": {"-C api a", "sub", "cd", "computed"},
	} {
		for _, call := range calls {
			p.prints(strings.Repeat(want+" ", 4)+want, "pentect exec -- make -s "+call, "bash hooked.sh "+call)
		}
	}
	p.prints("apix apix apix apix apix", "pentect exec -- env -C api make a")
	p.prints("prod prod prod prod prod", "pentect exec -- env PENTECT_PROFILE=prod make a", "pentect exec 'PENTECT_PROFILE=prod make a'")
	p.prints("c,d,", "pentect exec -- make words")
	p.prints("live", "pentect exec -- make live")
	p.prints("only", "pentect exec -- make local")
	p.prints("prod", "pentect exec -- make key")
	p.OK("exec", "--", "make", "nested")
}

func TestMakeWorksOnASettingThatHoldsForEveryRecipe(t *testing.T) {
	p := newMonorepo(t, "make")
	const makefile = "a:\n\t@echo $(subst o,0,$(PENTECT_MODE)) $(if $(PENTECT_LIVE),live,test)\n" +
		"again:\n\t@$(MAKE) -s a PENTECT_PROFILE=prod\nsub:\n\t@cd api && $(MAKE) -s\nin-web:\n\t@cd web && echo $(PENTECT_MODE)\n"
	p.Write("Makefile", makefile)
	p.Write("api/Makefile", "a:\n\t@echo $(subst i,1,$(PENTECT_MODE)) $(PENTECT_LOCAL:y=i)\n")
	p.Write("web/file", "")
	p.prints("r00t test", "pentect exec -- make")
	p.prints("pr0d live", "pentect exec -- make PENTECT_PROFILE=prod", "pentect exec -- make again")
	p.prints("ap1x onli", "pentect exec -- make -s -C api", "pentect exec -- make sub")
	p.prints("root", "pentect exec -- make in-web")

	for line, message := range map[string]string{
		"ifeq ($(PENTECT_MODE),prod)\nendif": "a comparison",
		"-include $(PENTECT_MODE).mk":        "an include",
		"KEY = $(or $(PENTECT_LIVE),none)":   "make tests PENTECT_LIVE",
	} {
		p.Write("Makefile", line+"\na: export PENTECT_PROFILE = prod\na:\n\t@:\n")
		p.refuses("pentect exec -- make", message)
		p.OK("exec", "--", "make", "PENTECT_PROFILE=prod")
	}
}

func TestOtherRunnersLookNamesUpInTheirFolder(t *testing.T) {
	p := newMonorepo(t, "npm", "just", "docker-compose")
	const show = "printf '%.4s ' $PENTECT_X $PENTECT_LOCAL"
	p.Write("package.json", `{"name": "root", "workspaces": ["api"]}`)
	p.Write("api/package.json", `{"name": "api", "scripts": {"a": "`+show+`"}}`)
	p.Write("api/justfile", "a:\n  @"+show+"\n")
	p.prints("apix only", "pentect exec -- npm --prefix api run -s a", "pentect exec -- npm run -s a -w api",
		"pentect exec -- just -f api/justfile a", "pentect exec -- just api/a")

	p.Write("api/compose.yaml", service("environment:", "  KEY: ${PENTECT_X}", "  KEY2: ${PENTECT_LOCAL}"))
	const keys = ` config | sed -n "s/^ *KEY2*: //p" | cut -c1-4'`
	p.prints("apix only", "pentect exec 'docker-compose -f api/compose.yaml"+keys, "pentect exec 'env -C api docker-compose"+keys,
		"pentect exec 'docker-compose --project-directory api"+keys)
}

func TestAnExampleOfAHandleStandsForNoName(t *testing.T) {
	t.Parallel()
	s := harness.New(t)
	s.Set("TOKEN", harness.Token())
	s.Run("exec", "echo '<<TOKEN_0000000000000000>>' >example").Refused(t, "unknown handle")
}

func TestMakeNeverWorksOnASettingThatVaries(t *testing.T) {
	p := newMonorepo(t, "make")
	p.Write("root.mk", "")
	const start = "URL_root = url\nCOPY_a = $(PENTECT_MODE)\nA = a\n"
	for _, c := range []struct{ text, where, want string }{
		{"all:\n\t@echo $(URL_$(PENTECT_MODE))", "a variable's name", "url"},
		{"all: ; @echo ${URL_$(COPY_$(A))}", "a variable's name", "url"},
		{"$(info $(COPY_a))\nall: ; @:", "$(info …)", "root"},
		{"all: ; @: $(warning $(COPY_a))", "$(warning …)", ""},
		{"all: $(PENTECT_MODE).mk\n\t@echo $<", "a prerequisite", "root.mk"},
		{"all: root\n$(COPY_a): ; @echo $@", "a target", "root"},
		{".SECONDEXPANSION:\nall: $$(COPY_a).mk ; @echo $<", "a prerequisite", "root.mk"},
		{"$(COPY_a)_X = x\nall: ; @echo $(root_X)", "a name", "x"},
		{"define RULE\nall: $(1).mk\n\t@echo $$<\nendef\n$(eval $(call RULE,$(COPY_a)))", "a prerequisite", "root.mk"},
		{"all:\n\t$(eval B := $(COPY_a))\n\t@echo $(URL_$B)", "a variable's name", "url"},
		{"all: ; @echo $(foreach m,$(COPY_a),x$(m))", "$(foreach …)", "xroot"},
		{"all: ; @echo $(if $(COPY_a),set)", "$(if …)", "set"},
		{"PENTECT_MODE ?= none\nall: ; @echo $(URL_$(PENTECT_MODE))", "a variable's name", "url"},
		{"N = COPY_a\nall: ; @echo $(URL_$($(N)))", "a variable's name", "url"},
		{".DEFAULT_GOAL := $(COPY_a)\nroot: ; @echo $@", ".DEFAULT_GOAL", "root"},
	} {
		p.Write("Makefile", start+c.text+"\nthere:\n\t@cd api && echo $(PENTECT_MODE)\n")
		p.refuses("pentect exec -- make", c.where, "write $$PENTECT_MODE")
		p.Write("Makefile", start+c.text+"\nthere:\n\t@cd api && echo $$PENTECT_MODE\n")
		p.prints(c.want, "pentect exec -- make #"+c.where)
	}
	p.prints("apix", "pentect exec -- make there")

	p.Write("Makefile", start+"SHOW = printf '%.4s\\n' $(1)\n$(if $(PENTECT_X),,$(error PENTECT_X is missing))\n"+
		"define RULE\nall: root.mk # not $(COPY_a)\n\t@cd api && $$(call SHOW,$(strip $(COPY_a)) $(or $(PENTECT_X),none))\nendef\n$(eval $(RULE))\n")
	p.prints("apix apix", "pentect exec -- make")

	const macros = "log = $(info $(1))\nshow = $(call log,a) printf '%.4s\\n' $(1)\nouter = $(inner)\ninner = $(info $(1))\n" +
		"define RULE\n$(1): ; @:\nendef\n$(eval $(call RULE,other))\n"
	p.Write("Makefile", macros+"all: other\n\t@$(call show,$(PENTECT_X))\n")
	p.prints("a root", "pentect exec -- make all")
	for _, macro := range []string{"log", "outer"} {
		p.Write("Makefile", macros+"all: ; @: $(call "+macro+",$(PENTECT_X))\n")
		p.refuses("pentect exec -- make all", "$(info …)")
	}

	p.Write("Makefile", "KEY = $(PENTECT_X)\nA = a\nprint-%: ; @: $(info $($*))\n")
	p.prints("a", "pentect exec -- make print-A")
	p.refuses("pentect exec -- make print-KEY", "$(info …)")
}
