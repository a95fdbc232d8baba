package bash

import (
	"maps"
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/exec"
	"pentect/shellhook"
	"pentect/shellhook/rewrite"
)

// startDirectly returns a launch of the program itself, if bash would only set variables and become that program.
// Otherwise it returns nil. Through bash, `T=$PENTECT_X /bin/true` takes 1.5 times as long.
func startDirectly(script *rewrite.Script, run shellhook.Run) *shellhook.Launch {
	simple, ok := script.Simple()
	if !ok || run.IsClean == nil || slices.ContainsFunc(os.Environ(), configuresBash) {
		return nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(simple.Values)), maps.Keys(simple.Texts))
	dir, err := os.Getwd()
	if err != nil || run.Place.Path == "" || slices.ContainsFunc(names, isSpecialVariable) {
		return nil
	}
	path, _ := run.Place.Shebang(simple.Words[0])
	if path == "" || exec.NeedsShell(path) || !run.IsClean(simple.Words) {
		return nil
	}
	launch := &shellhook.Launch{Args: simple.Words, Values: simple.Values, Host: simple.Host, Env: []string{"PWD=" + dir, "_=" + path}}
	for _, name := range slices.Sorted(maps.Keys(simple.Texts)) {
		launch.Env = append(launch.Env, name+"="+simple.Texts[name])
	}
	script.DescribeOutput(launch)
	return launch
}

// configuresBash reports whether an entry of the environment has bash run other code, or run a command in another way.
func configuresBash(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(name, "BASH") || slices.Contains([]string{"SHELLOPTS", "EXECIGNORE", "POSIXLY_CORRECT"}, name)
}

// isSpecialVariable reports whether an assignment to name means something to bash or to Pentect.
func isSpecialVariable(name string) bool {
	return name == "PATH" || strings.HasPrefix(name, bindings.Prefix) || configuresBash(name) || slices.Contains(ownVariables, name)
}
