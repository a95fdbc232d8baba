package taskfile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pentect/bindings"
)

// makeValued are make's short options that take a value.
const makeValued = "CEfIjloOW"

func makefileNames() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

// NamesMakefile reports whether make is told which makefile to read.
func (c Call) NamesMakefile() bool { return len(c.namedMakefiles()) > 0 }

func (c Call) namedMakefiles() []string {
	return optionValues(c.Args, makeValued, "-f --file --makefile")
}

// MakeFolder returns the folder that make works in when it is started in dir.
func (c Call) MakeFolder(dir string) string {
	for _, other := range optionValues(c.Args, makeValued, "-C --directory") {
		dir = within(dir, other)
	}
	return dir
}

// MakeVariable returns what make's arguments assign to a variable, or "".
func (c Call) MakeVariable(name string) (value string) {
	for _, arg := range c.Args {
		if left, right, assigns := strings.Cut(arg, "="); assigns && strings.TrimRight(left, ":") == name {
			value = right
		}
	}
	return value
}

func (c Call) makefiles(dir string) []File {
	dir = c.MakeFolder(dir)
	var paths []string
	for _, name := range c.namedMakefiles() {
		paths = append(paths, within(dir, name))
	}
	for _, name := range makefileNames() {
		if len(paths) == 0 {
			paths = matching(filepath.Join(dir, name))
		}
	}
	files := c.readMakefiles(paths, dir)
	recurses := func(file File) bool {
		return strings.Contains(file.Text, "MAKE") || strings.Contains(file.Text, "make ")
	}
	if !slices.ContainsFunc(files, recurses) {
		return files
	}
	for _, path := range Below(dir, makefileNames()...) {
		for _, file := range c.readMakefiles([]string{path}, filepath.Dir(path)) {
			file.Indirect = true
			files = append(files, file)
		}
	}
	return files
}

func (c Call) readMakefiles(paths []string, dir string) []File {
	variables := map[string]string{"MAKE": "make", "CURDIR": ".", "PWD": ".", "HOME": c.Getenv("HOME")}
	include := regexp.MustCompile(`(?m)^ *[-s]?include[ \t]+([^#\n]*)`)
	files := readAll(paths, func(file File) (included []string) {
		for _, a := range Assignments(file.Text) {
			if !strings.HasPrefix(a.Name, bindings.Prefix) { // a binding's default says little of its value
				variables[a.Name] = strings.TrimSpace(variables[a.Name] + " " + a.Value)
			}
		}
		folders := append(optionValues(c.Args, makeValued, "-I --include-dir"), ".", filepath.Dir(file.Path))
		for _, line := range include.FindAllStringSubmatch(file.Text, -1) {
			for name := range strings.FieldsSeq(expanded(line[1], variables)) {
				for _, folder := range folders {
					// A name may be the end of a call, as in $(wildcard *.mk) and $(dir $(lastword $(MAKEFILE_LIST)))x.mk.
					name := strings.TrimRight(name, ")")
					name = strings.TrimPrefix(name[strings.LastIndex(name, "))")+1:], ")")
					included = append(included, within(within(dir, folder), name))
				}
			}
		}
		return included
	})
	recipeStart := regexp.MustCompile(`(?m)(^\t|;)[ \t]*[-@+]+`)
	for i, file := range files {
		commands := expanded(strings.ReplaceAll(file.Text, "\\\n", " "), variables)
		files[i].Commands = strings.ReplaceAll(recipeStart.ReplaceAllString(commands, "$1"), "$$", "$")
	}
	return files
}

// An Assignment gives a value to one of make's variables.
type Assignment struct{ Name, Value string }

// Assignments returns those in a makefile, with the ones for a single target and each define.
func Assignments(text string) (all []Assignment) {
	assignment := regexp.MustCompile(`(?m)^(?:[^\t\n=][^\n=]*?[ \t:]|[ \t])??([\w.-]+)[ \t]*[:+?!]*=[ \t]*(.*)` +
		`|^ *(?:override +|export +)*define +([\w.-]+).*\n((?s:.*?))^ *endef`)
	for _, match := range assignment.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		all = append(all, Assignment{match[1] + match[3], match[2] + match[4]})
	}
	return all
}

// expanded writes out the variables that are known, a few levels deep.
func expanded(text string, variables map[string]string) string {
	const levels = 3
	variable := regexp.MustCompile(`\$[({][\w.-]+[)}]`)
	for range levels {
		room := maxFileSize
		text = variable.ReplaceAllStringFunc(text, func(written string) string {
			value, known := variables[written[len("$("):len(written)-len(")")]]
			if !known || len(value) > room {
				return written
			}
			room -= len(value)
			return value
		})
	}
	return text
}
