package runner

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/mask"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/internal/safefile"
	"pentect/shellhook"
)

// lastMakefile is read after the user's. It leaves SHELL alone, which then runs handOver with the command that it would have run.
// make 3.81 has no .SHELLFLAGS. The empty rule keeps a rule for any file from making this one.
const lastMakefile = `MAKEFILE_LIST := $(strip $(subst %[1]s,,$(MAKEFILE_LIST)))
ifeq ($(origin .SHELLFLAGS),undefined)
override SHELL := /bin/sh %[3]s $(SHELL)
else
$(eval override .SHELLFLAGS = %[3]s $$(SHELL) $(value .SHELLFLAGS))
endif
%[2]s: ;
`

const handOver = `exec "$` + envvar.Self + `" ` + TaskCommand + ` "$@"` + "\n"

// prepareMake gives make a handle for each secret that it would expand, and has its recipes run by TaskCommand.
func (s *start) prepareMake() error {
	files := s.directFiles()
	if len(files) == 0 {
		return nil
	}
	var text string
	for _, file := range files {
		text += file.Text
	}
	given, err := s.maskArguments()
	if err != nil || (!s.refers && len(given) == 0 && os.Getenv(envvar.Handles) == "") {
		return err
	}
	inherited, err := s.maskVariables(text)
	if err != nil {
		return err
	}
	secrets, settings, err := s.defineBindings(text)
	if err != nil {
		return err
	}
	place := shellhook.Place{Dir: s.MakeFolder("."), Path: os.Getenv("PATH")}
	err = cmp.Or(checkMakefile(text, s.Args, slices.Concat(given, inherited, secrets), settings, place), s.standIn())
	if err != nil {
		return err
	}
	return s.addLastMakefile(files[0].Path)
}

func (s *start) addLastMakefile(first string) error {
	last, script := s.link.Note("make.mk"), s.link.Note("make.sh")
	escape := strings.NewReplacer(" ", `\ `).Replace
	added := []string{"-f", last}
	if !s.NamesMakefile() {
		added = append([]string{"-f", shellhook.ProgramName(first)}, added...)
	}
	end := slices.Index(append(s.Args, "--"), "--")
	s.Args = slices.Insert(s.Args, end, added...)
	return cmp.Or(
		writeOnce(script, handOver),
		writeOnce(last, fmt.Sprintf(lastMakefile, last, escape(last), escape(script))))
}

// writeOnce never shows half a file to another make that is running.
func writeOnce(path, text string) error {
	if content, _ := os.ReadFile(path); string(content) == text {
		return nil
	}
	return safefile.Replace(path, []byte(text))
}

// maskArguments puts handles in the arguments of the form NAME=SECRET, and returns their names.
func (s *start) maskArguments() (names []string, err error) {
	for i, arg := range s.Args {
		name, value, isAssignment := strings.Cut(arg, "=")
		name = strings.TrimRight(name, ":+?")
		if !isAssignment || !bindings.IsVariableName(name) || s.Elsewhere {
			continue
		}
		masked, err := s.masked(value)
		if err != nil {
			return nil, err
		}
		if masked != value {
			s.Args[i], names = strings.TrimSuffix(arg, value)+masked, append(names, name)
		}
	}
	return names, nil
}

// maskVariables does the same for the variables of the environment that the makefile expands.
func (s *start) maskVariables(text string) (names []string, err error) {
	for _, name := range expandedNames(text) {
		value := os.Getenv(name)
		masked, err := s.masked(value)
		if err != nil {
			return nil, err
		}
		if masked != value {
			names = append(names, name)
			setVariable(name, masked)
		}
	}
	return names, nil
}

// masked returns text with handles for its secrets, and notes these for RestoreVariables.
func (s *start) masked(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	masked, _, err := s.client.MaskTexts([]mask.Text{{Data: []byte(text)}}, broker.MaskOptions{StoredOnly: true})
	if err != nil || masked[0] == nil {
		return text, err
	}
	for h := range bindings.FindHandles(masked[0]) {
		note(h.Handle.String())
	}
	return string(masked[0]), nil
}

// defineBindings sets the bindings that the makefile expands itself, and returns the names of those that have a handle.
// That handle stands for the name, which each recipe looks up, so only a recipe that uses a missing one fails.
// make gets a setting's value, or nothing for an absent name that it tests, only if that holds for every recipe.
func (s *start) defineBindings(text string) (secrets, settings []string, err error) {
	tested := regexp.MustCompile(`(?m)^ *(else +)?ifn?(def|eq)\b.*|^[\w ]+[:+?]*=|\$[({](if|or|origin) [^,\n]*`)
	optional := strings.Join(tested.FindAllString(text, -1), "\n")
	for mention := range shellhook.BindingsIn(text) {
		ref, name := mention.Ref, mention.Ref.Binding()
		before := text[:mention.Start]
		isForShell := strings.HasSuffix(before, "$${") || (mention.Expanded && strings.HasSuffix(before, "$"))
		_, isSet := os.LookupEnv(name)
		if _, isGiven := s.values[name]; isSet || isGiven || isForShell {
			continue
		}
		isAbsent := !s.catalog.Holds(ref) && regexp.MustCompile(`\b`+name+`\b`).MatchString(optional)
		isSetting := s.catalog.Holds(ref) && !s.catalog.IsSecret(ref)
		switch {
		case isAbsent && s.varies(ref, text):
			return nil, nil, fault.New("make tests "+name+", which has no value here but may have one in a recipe's profile or folder",
				`test it in the recipe:  "$${`+name+`:-}"`)
		case isAbsent:
			continue
		case isSetting && !s.varies(ref, text):
			s.values[name] = ref
		default:
			handle := ref.AsHandle().String()
			setVariable(name, handle)
			note(handle)
			if isSetting {
				settings = append(settings, name)
			} else {
				secrets = append(secrets, name)
			}
		}
		if !regexp.MustCompile(`(?m)^ *export\b[^=\n]*\b` + name + `\b`).MatchString(text) {
			note(name)
		}
	}
	for h := range bindings.FindHandles([]byte(text)) {
		note(h.Handle.String())
	}
	return secrets, settings, nil
}
