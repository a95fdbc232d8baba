package shellhook

import (
	"os"
	"path"
	"slices"
	"strings"

	"pentect/exec/argv"
	"pentect/internal/fault"
)

// ProgramName is a program's name without its folder and .exe.
func ProgramName(arg string) string {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(arg, `\`, "/")), ".exe")
}

// IsSelf reports whether arg names Pentect.
func IsSelf(arg string) bool {
	name := ProgramName(arg)
	return name == "pentect" || name == ProgramName(os.Args[0])
}

// IsEvaluator reports whether name is a builtin that runs text in the shell itself.
func IsEvaluator(name string) bool {
	return name == "eval" || name == "source" || name == "." || name == "trap"
}

// languageOf returns the name of the Shell that reads a program's scripts, or "".
func languageOf(arg string) string {
	switch name := ProgramName(arg); name {
	case "bash", "sh", "dash":
		return "bash"
	case "zsh", "fish":
		return name
	}
	return ""
}

// A Source is where a shell takes its script from.
type Source uint8

// The sources. Nowhere is for --version, and for -c without text.
const (
	FromStdin Source = iota
	FromArgument
	FromFile
	Nowhere
)

// An Invocation is a shell among a command's arguments.
type Invocation struct {
	Language string
	At       int
	// Operand is the first argument behind the options: the text, the file, or the first for a script on stdin.
	Operand int
	Source  Source
	// Guessed is set behind a program that is not known to run its arguments here, as in `some-tool sh -c TEXT`.
	Guessed bool
	// OnlyParses is set if -n surely keeps the shell from running its text.
	OnlyParses bool
}

// FindShell finds the shell that a command runs with this environment: itself, behind a wrapper, or with -c behind anything.
func FindShell(args []string) (Invocation, bool) {
	program, elsewhere := argv.ProgramAt(args)
	if elsewhere || len(args) == 0 || IsSelf(args[program]) {
		return Invocation{}, false
	}
	for at := program; at < len(args); at++ {
		if languageOf(args[at]) == "" {
			continue
		}
		shell := readOptions(args, at)
		shell.Guessed = at != program && !StartsFindCommand(args[at-1])
		if shell.Source == FromStdin && argv.NeedsGate(args) {
			shell.Source = Nowhere // xargs has stdin, and names the scripts
		}
		if at == program || shell.Source == FromArgument {
			return shell, true
		}
	}
	return Invocation{}, false
}

// StartsFindCommand reports whether arg is one of the words after which find has a command.
func StartsFindCommand(arg string) bool {
	return arg == "-exec" || arg == "-execdir" || arg == "-ok" || arg == "-okdir"
}

// bashLongOptions may have a single dash, if they come before the short ones.
const bashLongOptions = `-debug -debugger -dump-po-strings -dump-strings -help -init-file -login -noediting -noprofile -norc -posix
	-pretty-print -rcfile -restricted -verbose -version`

func readOptions(args []string, at int) Invocation {
	if languageOf(args[at]) == "fish" {
		shell, _ := FishOptions(args, at)
		return shell
	}
	shell := Invocation{Language: languageOf(args[at]), At: at, Source: FromFile}
	var letters string
	next := at + 1
	for ; next < len(args) && strings.IndexAny(args[next], "-+") == 0; next++ {
		arg := args[next]
		if shell.Language == "bash" && letters == "" && slices.Contains(strings.Fields(bashLongOptions), arg) {
			arg = "-" + arg
		}
		if arg == "--" || arg == "-" {
			next++
			break
		}
		switch {
		case arg == "--version" || arg == "--help":
			shell.Operand, shell.Source = next, Nowhere
			return shell
		case arg == "--rcfile" || arg == "--init-file" || arg == "--emulate":
			next++
		case !strings.HasPrefix(arg, "--"):
			letters += arg
			next += strings.Count(arg, "o") + strings.Count(arg, "O")
		}
	}
	shell.Operand = min(next, len(args))
	shell.OnlyParses = strings.Contains(letters, "n") && !strings.ContainsAny(letters, "i+")
	switch {
	case strings.Contains(letters, "c") && next < len(args):
		shell.Source = FromArgument
	case strings.Contains(letters, "c"):
		shell.Source = Nowhere
	case strings.Contains(letters, "s") || next >= len(args):
		shell.Source = FromStdin
	}
	return shell
}

// ReadsCode reports whether a program that is no shell is sure to take its code or its template from stdin.
func ReadsCode(args []string) bool {
	asksOnly := func(arg string) bool {
		return slices.Contains([]string{"--version", "--help", "-V", "-v", "-h", "-VV"}, arg)
	}
	return argv.ReadsCode(args) && !slices.ContainsFunc(args, asksOnly)
}

// ReadsBindings reports whether a binding that is written in a command's arguments could be read as a variable.
func ReadsBindings(args []string) bool {
	_, isShell := FindShell(args)
	return isShell || startsShellOutOfReach(args) || len(argv.NamedBindings(args)) > 0
}

// NeedsStart reports whether Pentect must start a command itself, even if no argument holds a secret:
// to rewrite its text, to give it a value, or to check the arguments that it makes.
func NeedsStart(args []string) bool {
	if shell, ok := FindShell(args); ok && shell.Source != FromFile && shell.Source != Nowhere && !shell.Guessed {
		return true
	}
	mentions := slices.ContainsFunc(args, Mentions)
	return argv.NeedsGate(args) || ReadsCode(args) || (mentions && ReadsBindings(args))
}

// startsShellOutOfReach reports whether a command hands its arguments to a shell whose text cannot be rewritten.
func startsShellOutOfReach(args []string) bool {
	at, elsewhere := argv.ProgramAt(args)
	if _, isShell := FindShell(args); isShell || len(args) == 0 || slices.ContainsFunc(args, IsSelf) {
		return false
	}
	choosesShell := func(arg string) bool {
		return slices.Contains([]string{"ssh", "su", "runuser", "flock", "script", "watch", "parallel", "ksh", "mksh"}, ProgramName(arg))
	}
	return elsewhere || slices.ContainsFunc(args[:at+1], choosesShell)
}

// CheckScriptReach is CheckReach for the script that a command gives to a shell of another user or machine,
// as a file or on stdin. text is that stdin, if it is known.
func CheckScriptReach(args []string, text string, run Run) error {
	at, elsewhere := argv.ProgramAt(args)
	if !elsewhere || slices.ContainsFunc(args, IsSelf) {
		return nil
	}
	_, shell, isShell := run.Place.FindShell(args[at:])
	if isShell && shell.Source == FromFile {
		script, _ := ReadScript(Command{Args: args[at:]}, run.Place) // the file may be one of the other machine's
		text = script.Text
	}
	if !isShell || strings.Contains(text, "pentect ") {
		return nil
	}
	return CheckReach(append(slices.Clip(args), text), run.Catalog)
}

// CheckReach refuses a command in which a binding would expand to nothing. Its arguments may pass one on by name.
func CheckReach(args []string, catalog *Catalog) error {
	if !slices.ContainsFunc(args, Mentions) || !startsShellOutOfReach(args) {
		return nil
	}
	for mention := range BindingsIn(strings.Join(args, " ")) {
		binding := mention.Ref.Binding()
		if mention.Expanded && !slices.Contains(args, binding) && catalog.Holds(mention.Ref) {
			return fault.New("$"+binding+" would be empty in a shell that Pentect cannot reach",
				"write the code out after bash -c, or send the value on stdin: printf %s \"$"+binding+"\" | …")
		}
	}
	return nil
}
