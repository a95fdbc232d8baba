package runner

import (
	"maps"
	"regexp"
	"slices"

	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/shellhook"
)

// expandedNames returns the variables that make expands in text.
func expandedNames(text string) []string {
	names := map[string]bool{}
	for _, match := range regexp.MustCompile(`\$\$|\$[({](?:value +)?([\w.-]+)[:)}]`).FindAllStringSubmatch(text, -1) {
		names[match[1]] = true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// checkMakefile refuses what would work on a handle in the place of its value. secrets and settings are the variables that hold one.
func checkMakefile(text string, args, secrets, settings []string, place shellhook.Place) error {
	match := regexp.MustCompile(`(?:^|[^$])\$(PENTECT_\w+)`).FindStringSubmatch(text)
	if match != nil && shellhook.Mentions(match[1]) {
		return fault.New("make reads $"+match[1]+" as $(P) and then text", "write $("+match[1]+") or $$"+match[1])
	}
	const targetFlags, otherShell = `^[^\t\n=]+:[^\n=]*\.SHELLFLAGS`, `^[^\t\n=]*\bSHELL *:*=.*\b(python|perl|ruby|node|fish|pwsh)`
	if regexp.MustCompile(`(?m)` + targetFlags + `|` + otherShell).MatchString(text) {
		return fault.New("references do not work with .SHELLFLAGS for a single target, or with a SHELL that is unlike sh",
			"set .SHELLFLAGS for the whole makefile, and start other interpreters from a recipe")
	}
	for _, name := range settings {
		if where := (trace{holders: []string{name}}).follow(text, args); where != "" {
			return fault.New(name+" differs between the recipes' folders or profiles, so make cannot use it in "+where,
				"write $$"+name+" in the recipes that change the folder, and choose a profile at the start:  make "+envvar.Profile+"=NAME\n"+
					"or "+inRecipe(name))
		}
	}
	switch where := (trace{holders: secrets, isSecret: true, place: place}).follow(text, args); where {
	case "":
		return nil
	case inShell:
		return fault.New("the makefile uses a secret in $(shell …), whose output make would put in a shell's arguments", inRecipe("PENTECT_NAME"))
	default:
		return fault.New("make would work on a handle, and not on its value, in "+where, inRecipe("PENTECT_NAME"))
	}
}

func inRecipe(name string) string {
	return `do that in a recipe, where the shell has the value:  "$$` + name + `"`
}
