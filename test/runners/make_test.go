//go:build linux

package runners_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
)

// send is a recipe that sends key.
func send(key string) string { return "\t@curl -sS -H \"X-Key: " + key + "\" $(API)\n" }

func TestMakeRecipes(t *testing.T) {
	p := newProject(t, "make")
	p.script("scripts/send.sh", `curl -sS -H "X-Key: $PENTECT_TOKEN" "$API"`)
	p.script("reads.sh", `printf 'X-Key: %s' "$KEY" | curl -sS -H @- "$API"`)
	p.Write("Makefile", "COPY := $(PENTECT_TOKEN)\nifeq ($(COPY),)\n$(error no token)\nendif\n"+
		"shell:\n"+send("$$PENTECT_TOKEN")+"own:\n"+send("$(PENTECT_TOKEN)")+"copy:\n"+send("$(COPY)")+"handle:\n"+send(p.handle)+
		"quoted:\n\tcurl -sS -H 'X-Key: ${PENTECT_TOKEN}' $(API)\n"+
		"exported: export KEY = $(PENTECT_TOKEN)\nexported:\n\t./reads.sh\n"+
		"script:\n\t@scripts/send.sh\n"+
		"missing:\n"+send("$(PENTECT_ABSENT)")+"missing2:\n"+send("$$PENTECT_ABSENT")+
		"argument:\n\t/bin/echo $(PENTECT_TOKEN)\n"+
		"piped:\n\t@printf %s \"$(PENTECT_TOKEN)\"\n"+
		"others:\n\t@echo $(MAKEFILE_LIST) $(SHELL) $(subst 3,4,$(PENTECT_PORT)) $(or $(PENTECT_OPTIONAL),none); env | grep -c '^PENTECT_TOKEN' || :\n")
	p.sends(p.everyWay("make shell")...)
	for _, target := range strings.Fields("own copy handle quoted exported script") {
		p.sends("pentect exec -- make -j2 " + target)
	}
	p.refuses("pentect exec -- make missing", "unknown name ABSENT")
	p.refuses("pentect exec 'make -i missing2; true'", "unknown name ABSENT")
	p.refuses("pentect exec -- make argument", "arguments of")
	p.refuses("pentect exec -- env -i make shell", "start it directly")
	harness.Equal(t, p.OK("exec", "--", "make", "others"), "Makefile /bin/sh 4000 none\n0\n")
	harness.Equal(t, p.OK("exec", "--", "make", "piped"), p.handle)
	harness.Contains(t, p.OK("exec", "make piped | sha256sum"), harness.Digest(p.token))
}

func TestMakeFindsItsFiles(t *testing.T) {
	p := newProject(t, "make")
	p.Write("included/Makefile", "PARTS = mk\ninclude $(wildcard $(PARTS)/*.mk)\n")
	p.Write("included/mk/send.mk", "all:\n"+send("$(PENTECT_TOKEN)"))
	p.Write("named.mk", "all:\n"+send("$$PENTECT_TOKEN")+"%:\n\t@echo made $@; false\nnamed.mk: ;\n")
	p.Write("recursive/Makefile", "all:\n\t@for d in */*/; do $(MAKE) -C $$d; done\n")
	p.Write("recursive/services/api/Makefile", "all:\n"+send("$(PENTECT_TOKEN)"))
	p.Write("scripted/Makefile", "BIN := tools\nall:\n\t@$(BIN)/send\n")
	p.script("scripted/tools/send", `curl -sS -H "X-Key: $PENTECT_TOKEN" "$API"`)
	p.Write("remade/Makefile", "all:\n"+send("$(PENTECT_TOKEN)")+"-include made.mk\nmade.mk:\n\ttouch $@\n")
	p.sends("pentect exec -- make -C included", "pentect exec 'cd included && make'", "pentect exec -- timeout 60 make -sf named.mk",
		"pentect exec -- make -j2 --directory=recursive", "pentect exec -- make -Cscripted", "pentect exec -- make -C remade",
		"pentect exec -- make -f - <included/mk/send.mk", "pentect exec 'cat included/mk/send.mk | make -f -'",
		`pentect exec 'for d in included; do make -C "$d"; done'`, `pentect exec 'for d in included; do (cd "$d"; make); done'`)
}

func TestMakeKeepsItsShell(t *testing.T) {
	p := newProject(t, "make")
	p.Write("strict.mk", "MAKEFLAGS += --warn-undefined-variables\nSHELL := /usr/bin/env bash\n.SHELLFLAGS := -eu -o pipefail -c\nall:\n\t@[[ -o pipefail ]]\n"+send("$(PENTECT_TOKEN)"))
	p.Write("one.mk", "SHELL = /bin/bash\n.ONESHELL:\nall:\n\t@key=$$PENTECT_TOKEN\n"+send("$$key"))
	p.Write("target.mk", "all: SHELL := bash\nall:\n\t@[[ -n $$BASH ]]\n"+send("$(PENTECT_TOKEN)"))
	p.Write("posix.mk", ".POSIX:\nall:\n\t@false; : $(PENTECT_TOKEN)\n")
	p.sends("pentect exec -- make -f strict.mk", "pentect exec -- make -f one.mk", "pentect exec -- make -f target.mk")
	harness.Equal(t, p.Run("exec", "--", "make", "-f", "strict.mk").Stderr, "")
	harness.Equal(t, p.Run("exec", "--", "make", "-f", "posix.mk").Status, 2)
}

func TestMakeVariables(t *testing.T) {
	p := newProject(t, "make")
	p.Write("Makefile", "KEY = default\nown:\n"+send("$(KEY)")+"shell:\n"+send("$$KEY")+"deep:\n\t$(MAKE) -C sub\n")
	p.Write("sub/Makefile", "all:\n"+send("$(KEY)"))
	p.Write("export.mk", "export KEY = $(PENTECT_TOKEN)\nall:\n\tcd sub && $(MAKE)\n")
	p.sends(`pentect exec 'make own KEY="$PENTECT_TOKEN"'`, `pentect exec -- make own 'KEY=$PENTECT_TOKEN'`,
		`pentect exec 'make shell KEY="$PENTECT_TOKEN"'`, `pentect exec 'make deep KEY="$PENTECT_TOKEN"'`, "pentect exec -- make -f export.mk")
	p.refuses(`pentect exec 'make -C absent KEY="$PENTECT_TOKEN"'`, "arguments of make")
	p.refuses(`pentect exec 'make "$PENTECT_TOKEN"'`, "arguments of make")
}

func TestMakeUnderOtherShells(t *testing.T) {
	p := newProject(t, "make", "pwsh")
	p.Write("Makefile", "own:\n"+send("$(PENTECT_TOKEN)")+"given:\n"+send("$(KEY)"))
	p.Write("hooked.sh", "eval \"$(pentect hook bash)\"\nmake own\n")
	p.sends("bash hooked.sh", `pentect exec --shell powershell 'make given "KEY=$env:PENTECT_TOKEN"'`)
}

func TestMakeNeverWorksOnAHandle(t *testing.T) {
	p := newProject(t, "make")
	p.script("get.sh", `echo "$PENTECT_TOKEN"`)
	for line, message := range map[string]string{
		"KEY = $(subst a,b,$(COPY))":                "$(subst …)",
		"KEY = $(COPY:a=b)":                         "$(COPY:…)",
		"$(file >out,$(COPY))":                      "$(file …)",
		"KEY := $(shell echo $$PENTECT_TOKEN)":      "$(shell …)",
		"KEY != ./get.sh":                           "$(shell …)",
		"F = $(notdir $(1))\nK = $(call F,$(COPY))": "$(notdir …)",
		"ifeq ($(COPY),test)\nendif":                "a comparison",
		"$(info $(COPY))":                           "$(info …)",
		"KEY = $(KEY_$(COPY))":                      "a variable's name",
		"KEY = $PENTECT_TOKEN":                      "write $(PENTECT_TOKEN)",
		"all: .SHELLFLAGS = -ec":                    ".SHELLFLAGS",
	} {
		p.Write("Makefile", "COPY = $(PENTECT_TOKEN)\n"+line+"\nall:\n"+send("$(KEY)"))
		p.refuses("pentect exec 'cd /; make -C "+p.Dir+"'", message)
	}
}

func TestRunnersWithoutReferencesAreLeftAlone(t *testing.T) {
	p := newProject(t, "make", "npm")
	p.Write("Makefile", "# $(PENTECT_TOKEN) is not needed\nall:\n\t@npm run -s show; :\n")
	p.Write("package.json", `{"scripts": {"show": "echo shown"}}`)
	for _, line := range []string{"pentect exec -- make", "pentect exec 'make; :'", `pentect exec ': "$PENTECT_TOKEN"; make'`} {
		result, execs := p.trace(line)
		harness.Equal(t, result.OK(t), "shown\n")
		harness.Contains(t, harness.Arguments(execs), "\nmake\n")
		harness.Lacks(t, harness.Arguments(execs), "__task", "pentect -c")
	}
}

func TestJust(t *testing.T) {
	p := newProject(t, "just")
	p.Write("justfile", "set shell := [\"bash\", \"-o\", \"pipefail\", \"-c\"]\nimport 'send.just'\n")
	p.Write("send.just", "send:\n  @[[ -o pipefail ]]\n  curl -sS -H \"X-Key: $PENTECT_TOKEN\" \"$API\"\n")
	p.sends(p.everyWay("just send")...)
	p.Write("send.just", "send:\n  #!/bin/sh\n  echo $PENTECT_TOKEN\n")
	p.refuses("pentect exec -- just send", "script recipe")
	p.Write("send.just", "send:\n  echo {{env('PENTECT_TOKEN')}}\n")
	p.refuses("pentect exec -- just send", "expression")
}
