package runner

import (
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/internal/envvar"
	"pentect/shellhook"
)

// SpellOut turns the arguments with which npm starts its script shell into those of TaskCommand. Any others stay as they are.
func SpellOut(args []string) []string {
	shell := os.Getenv(envvar.ScriptShell)
	if shell == "" || len(args) == 0 || args[0] != "-c" {
		return args
	}
	return append([]string{TaskCommand, shell}, args...)
}

// InDependency reports whether the script that npm runs now is one of an installed package, whose references are not the user's.
func InDependency() bool {
	dir, _ := os.Getwd() // a folder that is gone holds no package
	return os.Getenv(envvar.ScriptShell) != "" && slices.Contains(strings.Split(dir, "/"), "node_modules")
}

// note adds a handle, or the name of a binding that is set only for make, to envvar.Handles.
func note(word string) {
	if noted := strings.Fields(os.Getenv(envvar.Handles)); !slices.Contains(noted, word) {
		setVariable(envvar.Handles, strings.Join(append(noted, word), " "))
	}
}

// setVariable cannot fail for a proper name and text that has been a variable or a handle.
func setVariable(name, text string) { _ = os.Setenv(name, text) }

// RestoreVariables gives a recipe the environment that it would have had if make knew the values: each variable that
// make exports has them in the place of its handles. It reports whether there was such a variable.
func RestoreVariables(client *broker.Client) (restored bool, err error) {
	noted := strings.Fields(os.Getenv(envvar.Handles))
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		if slices.Contains(noted, name) {
			_ = os.Unsetenv(name) // the name is a proper one
			continue
		}
		if slices.Contains([]string{envvar.Handles, "MAKEFLAGS", "MAKEOVERRIDES", "MFLAGS"}, name) {
			continue // the next make needs the handles too
		}
		var handles []string
		var refs []bindings.Ref
		for h := range bindings.FindHandles([]byte(text)) {
			if slices.Contains(noted, h.Handle.String()) {
				handles, refs = append(handles, h.Handle.String()), append(refs, h.Handle.Referent())
			}
		}
		if len(refs) == 0 {
			continue
		}
		values, err := client.Fetch(refs, broker.Use{Channel: shellhook.ViaEnvironment, Program: "make"})
		if err != nil {
			return false, err
		}
		for i, handle := range handles {
			text = strings.ReplaceAll(text, handle, string(values[i]))
		}
		store.Wipe(values)
		if err := os.Setenv(name, text); err != nil {
			return false, err
		}
		restored = true
	}
	// The next make may export a binding that this one did not.
	setVariable(envvar.Handles, strings.Join(slices.DeleteFunc(noted, bindings.IsVariableName), " "))
	return restored, nil
}
