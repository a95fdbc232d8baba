package bash

import (
	"slices"
	"strconv"
	"strings"

	"pentect/internal/fault"
)

func isBuiltin(name string) bool {
	switch name {
	case ".", ":", "[", "alias", "bg", "bind", "break", "builtin", "caller", "cd", "command", "compgen", "complete",
		"compopt", "continue", "declare", "dirs", "disown", "echo", "enable", "eval", "exec", "exit", "export", "false",
		"fc", "fg", "getopts", "hash", "help", "history", "jobs", "kill", "let", "local", "logout", "mapfile", "popd",
		"printf", "pushd", "pwd", "read", "readarray", "readonly", "return", "set", "shift", "shopt", "source", "suspend",
		"test", "times", "trap", "true", "type", "typeset", "ulimit", "umask", "unalias", "unset", "wait":
		return true
	}
	return false
}

// builtin follows what a builtin does with its arguments.
func (a *analysis) builtin(name string, args value) {
	switch name {
	case "echo":
		a.write(args.joined(" "))
	case "printf":
		a.printf(args)
	case "read":
		a.read(args)
	case "mapfile", "readarray":
		a.mapfile(args)
	case "set":
		a.setBuiltin(args)
	case "shift":
		a.shift(args)
	case "unset":
		a.unset(args)
	case "getopts":
		a.set("OPTARG", scalar(args.any().with(a.get(positionals).any()).derived(secret)))
	case "cd", "pushd":
		for _, variable := range []string{"PWD", "OLDPWD", "DIRSTACK"} {
			a.add(variable, scalar(args.any().derived(suspect)))
		}
	case "pwd", "dirs":
		a.write(a.get("PWD").any())
	case "declare", "typeset", "local", "export", "readonly":
		d := a.newDeclaration(name)
		a.declared(d, a.declareWords(name, &d, args))
	case "source", ".":
		a.source(name, args)
	case "wait":
		a.waits = true
	case "shopt":
		a.runtime.lastPipe = a.runtime.lastPipe || strings.Contains(args.joined(" ").text, "lastpipe")
	case "alias":
		for _, arg := range args {
			alias, text, _ := strings.Cut(arg.text, "=")
			a.aliases[alias] = strings.ReplaceAll(text, unknown, "_")
		}
		fallthrough
	case "eval", "trap", "bind", "complete", "compgen", "fc", "history", "hash", "enable", "jobs", "exec", "command", "builtin":
		a.refuseAsCode(args.any(), name)
		text := args.joined(" ").text
		if name == "eval" || mentions(text) {
			a.unseen()
		}
		if name == "enable" && slices.Contains(strings.Fields(text), "-n") {
			a.disabled = append(a.disabled, strings.Fields(text)...)
		}
	}
}

func (a *analysis) refuseAsCode(f field, by string) {
	if f.taint == secret {
		a.refuse(fault.New(named(f)+" would be read as shell code by "+by,
			"a value is data: put the code in single quotes, so that the reference is expanded inside it"))
	}
}

// unseen notes that the current statement runs or expands text that only the running script knows.
func (a *analysis) unseen() { a.opaque, a.site.guards = true, true }

func (a *analysis) source(builtin string, args value) {
	a.unseen()
	if len(args) == 0 {
		return
	}
	a.refuseAsCode(args[0].with(a.content(args[0])), builtin)
	if content := a.content(args[0]); content.taint != clean {
		a.add(anyVariable, scalar(content))
	}
	if rest := args[1:].any(); rest.taint == secret {
		a.refuse(fault.New(named(rest)+" would be an argument of a sourced file, which could put it anywhere",
			"assign it to a variable that the file reads"))
	}
}

// options splits a builtin's arguments. valued lists the letters that take a value.
func options(args value, valued string) (given map[byte]field, operands value) {
	given = map[byte]field{}
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") && args[0].text != "-" {
		option := args[0]
		if args = args[1:]; option.text == "--" {
			break
		}
		at := strings.IndexAny(option.text, valued)
		if at < 0 {
			continue
		}
		letter := option.text[at]
		if option.text = option.text[at+1:]; option.text == "" && len(args) > 0 {
			option, args = args[0], args[1:]
		}
		given[letter] = option
	}
	return given, args
}

// setNamed assigns the variable that an argument names.
func (a *analysis) setNamed(name field, v value) {
	if variable, element := variableNamed(name); element {
		a.add(variable, v.unkeyed())
	} else {
		a.set(variable, v)
	}
}

func (a *analysis) printf(args value) {
	given, operands := options(args, "v")
	printed := operands.joined(" ")
	if name, ok := given['v']; ok {
		a.setNamed(name, scalar(printed.derived(secret)))
	} else {
		a.write(printed)
	}
}

// inputOf returns what read or mapfile reads.
func (a *analysis) inputOf(builtin string, given map[byte]field) field {
	input := a.input()
	if fd, ok := given['u']; ok {
		input = *a.streams[streamNumber(fd.text)]
	}
	a.use(input, builtin, viaShell)
	return input.derived(secret)
}

func (a *analysis) read(args value) {
	given, names := options(args, "adinNptu")
	input := a.inputOf("read", given)
	if array, ok := given['a']; ok {
		a.setNamed(array, value{input}.unkeyed())
	} else if len(names) == 0 {
		a.set("REPLY", scalar(input))
	}
	for _, name := range names {
		a.setNamed(name, scalar(input))
	}
}

func (a *analysis) mapfile(args value) {
	given, names := options(args, "dnOsuCc")
	input := a.inputOf("mapfile", given)
	if _, ok := given['C']; ok {
		a.refuseAsCode(input, "mapfile -C")
	}
	name, _ := variableNamed(append(names[:len(names):len(names)], field{text: "MAPFILE"})[0])
	a.add(name, value{input}.unkeyed())
}

func (a *analysis) setBuiltin(args value) {
	if len(args) == 0 {
		a.listsVariables()
	}
	for len(args) > 0 && isOption(args[0]) && args[0].text != "--" {
		option := args[0].text
		if args = args[1:]; strings.HasSuffix(option, "o") && len(args) > 0 {
			if args[0].text == "allexport" {
				option += "a"
			}
			args = args[1:]
		}
		a.exportsAll = a.exportsAll || (option[0] == '-' && strings.Contains(option, "a"))
	}
	if len(args) > 0 && args[0].text == "--" {
		a.set(positionals, numbered(args[1:].bounded(), 1))
	} else if len(args) > 0 {
		a.set(positionals, numbered(args.bounded(), 1))
	}
}

func (a *analysis) shift(args value) {
	old := a.lookup(positionals)
	n, err := 1, error(nil)
	if len(args) > 0 {
		n, err = strconv.Atoi(args[0].text)
	}
	s := a.owner(positionals)
	if err == nil && s.branches == a.branches && n > 0 && n <= len(old) && old[n-1].key == strconv.Itoa(n) {
		a.store(s, positionals, numbered(old[n:], 1))
	} else if old != nil {
		a.store(s, positionals, old.unkeyed())
	}
}

func (a *analysis) unset(args value) {
	_, names := options(args, "")
	onlyVariables := len(args) > 0 && args[0].text == "-v"
	for _, name := range names {
		if f := a.functions[name.text]; f != nil && !onlyVariables {
			f.uncertain = true
			a.digest++
		}
		if variable, element := variableNamed(name); !element && args[0].text != "-f" && args[0].text != "-n" {
			a.set(variable, value{})
		}
	}
}
