package bash

import (
	"path"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/internal/fault"
)

// programName is a program's name without folder, .exe and version.
func programName(arg string) string {
	name := strings.TrimSuffix(path.Base(strings.ReplaceAll(arg, `\`, "/")), ".exe")
	if short := strings.TrimRight(name, "0123456789."); inlineFlags(short) != "" {
		return short
	}
	return name
}

// wrapperFlags returns, for a program that runs the rest of its arguments, its options that take a value.
func wrapperFlags(name string) (valued string, ok bool) {
	switch name {
	case "env":
		return "-u -C --unset --chdir", true
	case "timeout":
		return "-s -k --signal --kill-after", true
	case "time":
		return "-f -o", true
	case "stdbuf":
		return "-i -o -e", true
	case "sudo", "doas":
		return "-u -g -C -D -h -p", true
	case "nice", "ionice", "nohup", "setsid", "command", "caffeinate":
		return "", true
	}
	return "", false
}

// behindWrappers returns the index of the program that env, timeout and their kin end up running.
func behindWrappers(args []string) int {
	program := 0
	for {
		valued, ok := wrapperFlags(programName(args[program]))
		if !ok {
			return program
		}
		next := program + 1
		for ; next < len(args); next++ {
			arg := args[next]
			if slices.Contains(strings.Fields(valued), arg) {
				next++
			} else if arg != unknown && !strings.Contains(arg, "=") && strings.IndexAny(arg, "-0123456789") != 0 {
				break
			}
		}
		if next >= len(args) {
			return program
		}
		program = next
	}
}

// runsElsewhere reports whether a command with these first words runs its shell as another user or on another system.
func runsElsewhere(before []string) bool {
	return slices.ContainsFunc(before, func(arg string) bool {
		switch programName(arg) {
		case "sudo", "doas", "su", "runuser", "chroot", "ssh", "docker", "docker-compose", "podman", "nerdctl", "kubectl", "oc", "lxc":
			return true
		}
		return false
	})
}

// startsShell reports whether a program hands its arguments to a shell of its own choice.
func startsShell(name string) bool {
	return slices.Contains([]string{"ssh", "su", "runuser", "flock", "script", "watch", "parallel"}, name)
}

// unreachable refuses code in which a binding would expand to nothing. args may pass a binding on by its name.
func unreachable(source string, args []string, stored func(bindings.Ref) bool) error {
	for _, use := range expansionsIn(source) {
		if stored(use.ref) && !slices.Contains(args, use.ref.Binding()) {
			return fault.New("$"+use.ref.Binding()+" would be empty in a shell that Pentect cannot reach",
				"write the code out after bash -c, or send the value on stdin: printf %s \"$"+use.ref.Binding()+"\" | …")
		}
	}
	return nil
}

type written struct {
	ref        bindings.Ref
	start, end int
}

// expansionsIn finds $PENTECT_X and ${PENTECT_X} in text that is not parsed.
func expansionsIn(s string) (found []written) {
	for word := range bindingWords(s) {
		ref, ok := bindings.ParseVariable(word.name)
		start, end := word.start, word.start+len(word.name)
		switch {
		case ok && strings.HasSuffix(s[:start], "$"):
			found = append(found, written{ref, start - len("$"), end})
		case ok && strings.HasSuffix(s[:start], "${") && strings.HasPrefix(s[end:], "}"):
			found = append(found, written{ref, start - len("${"), end + len("}")})
		}
	}
	return found
}

// everyArgument marks a program in whose arguments a binding's name is always meant as a variable.
const everyArgument = "*"

// inlineFlags returns the options after which a program takes code, or the name of a variable to read.
func inlineFlags(name string) string {
	switch name {
	case "python", "pypy", "zsh", "ksh", "fish":
		return "-c"
	case "node", "nodejs", "bun", "tsx", "ts-node":
		return "-e -p --eval --print"
	case "deno":
		return "eval"
	case "perl":
		return "-e -E"
	case "ruby", "lua", "luajit", "Rscript", "R", "julia", "elixir", "osascript":
		return "-e"
	case "php":
		return "-r"
	case "pwsh", "powershell":
		return "-c -Command -command"
	case "docker", "podman", "nerdctl":
		return "-e --env --build-arg --secret"
	case "curl":
		return "--variable"
	case "git":
		return "--config-env"
	case "printenv", "envsubst", "awk", "gawk", "mawk", "jq", "gojq", "yq":
		return everyArgument
	}
	return ""
}

// inlineCode returns the parts of a command in which a binding's bare name is a reference. stdin is what the command reads.
func inlineCode(args []string, stdin string) (code []string) {
	program := behindWrappers(args)
	name, rest := programName(args[program]), args[program+1:]
	readsCode := !slices.ContainsFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) || slices.Contains(rest, "-")
	switch flags := inlineFlags(name); {
	case name == "envsubst":
		return append(slices.Clone(rest), stdin)
	case flags == everyArgument:
		return rest
	case flags != "" && readsCode && !runsElsewhere(args) && name != "curl" && name != "git":
		code = append(code, stdin)
	}
	// The interpreter may stand behind any runner: uv run python -c …
	var flags []string
	for i, arg := range args {
		if more := inlineFlags(programName(arg)); more != "" && !runsElsewhere(args[program:max(i, program)]) {
			flags = strings.Fields(more)
		}
		for _, flag := range flags {
			short := len(flag) == 2 && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
			switch {
			case i+1 < len(args) && (arg == flag || (short && len(arg) < 6 && strings.HasSuffix(arg, flag[1:]))):
				code = append(code, args[i+1])
			case strings.HasPrefix(arg, flag+"=") || (short && strings.HasPrefix(arg, flag)):
				code = append(code, arg[len(flag):])
			}
		}
	}
	return code
}

// namesIn returns the bindings whose names the texts hold.
func namesIn(texts []string) (refs []bindings.Ref) {
	for _, text := range texts {
		for word := range bindingWords(text) {
			if ref, ok := bindings.ParseVariable(word.name); ok && ref.Binding() == word.name && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// ignoresEnvironment names everyday programs whose output need not be searched for what has been exported.
func ignoresEnvironment(name string) bool {
	return slices.Contains([]string{
		"basename", "date", "dirname", "hostname", "id", "ls", "mktemp", "nproc", "pwd", "readlink", "realpath", "seq", "uname", "which", "whoami",
	}, name)
}

// passes says how much of a value that a program was given is taken to be in its output.
func passes(name string, args []string) taint {
	if name == "grep" && slices.ContainsFunc(args, func(arg string) bool { return arg == "-c" || arg == "--count" }) {
		return suspect
	}
	switch name {
	case "cat", "tac", "tee", "head", "tail", "cut", "tr", "rev", "sed", "gsed", "awk", "gawk", "mawk", "grep", "egrep", "fgrep",
		"rg", "sort", "uniq", "shuf", "fold", "fmt", "paste", "column", "nl", "expand", "strings", "dd", "iconv", "dos2unix",
		"base64", "base32", "basenc", "xxd", "od", "hexdump", "uuencode", "gzip", "gunzip", "zcat", "bzip2", "xz", "zstd",
		"jq", "gojq", "yq", "envsubst", "printenv", "env", "echo", "printf":
		return secret
	case "openssl":
		if slices.ContainsFunc(args, func(arg string) bool { return strings.TrimPrefix(arg, "-") == "base64" }) {
			return secret
		}
	case "sha1sum", "sha224sum", "sha256sum", "sha384sum", "sha512sum", "shasum", "md5sum", "md5", "b2sum", "cksum", "wc", "cmp":
		return clean
	}
	return suspect
}
