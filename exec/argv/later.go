package argv

import (
	"cmp"
	"slices"
	"strings"

	"pentect/internal/envvar"
)

// A Later is a command whose words, folder or profile are settled only by the launcher that starts it.
// With envvar.Link set, the launcher starts RepeatCommand in its place.
type Later struct {
	// Args have Unknown for each item.
	Args []string
	// Dir is its folder, relative to the launcher's. It is Unknown if that depends on the item.
	Dir string
	// Wrapped is set if ProgramAt finds the program, and that runs in the launcher's own folder and profile.
	Wrapped bool
}

// LaterCommands returns the commands of the first launcher in args, such as xargs, find -exec or env -C.
func LaterCommands(args []string) []Later {
	if len(args) == 0 {
		return nil
	}
	for call := parsePlain(args); call.reach < anotherUser; call = call.innerCall() {
		if call.later != nil {
			if commands := call.later(call); len(commands) > 0 {
				return commands
			}
		}
		if len(call.inner) == 0 {
			break
		}
	}
	return nil
}

// later is fill for a command that is only looked at, with Unknown for the item.
func (t template) later() []string {
	args := textsOf(t.Args)
	if t.Replace == "" {
		return append(args, string(Unknown))
	}
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, t.Replace, string(Unknown))
	}
	return args
}

func textsOf(args []Arg) []string {
	texts := make([]string, len(args), len(args)+1) // with room for an item
	for i, arg := range args {
		texts[i] = arg.Text
	}
	return texts
}

func laterOfXargs(call *call) []Later {
	if len(call.inner) == 0 || hasOption(call.words, "-J") {
		return nil
	}
	t := template{Args: call.inner}
	if hasOption(call.words, replaceOptions) {
		t.Replace = cmp.Or(lastValue(call.words, replaceOptions), item)
	}
	return []Later{{Args: t.later(), Wrapped: true}}
}

// laterOfFind accepts a command without its end, which text that is split roughly may have lost.
func laterOfFind(call *call) (commands []Later) {
	for i, arg := range call.args {
		if !oneOf(arg.Text, execOptions) {
			continue
		}
		t := template{Args: call.args[i+1:], Replace: item}
		if end := endOfExec(t.Args); end >= 0 {
			t.Args = t.Args[:end]
		}
		command := Later{Args: t.later()}
		if strings.HasSuffix(arg.Text, "dir") {
			command.Dir = string(Unknown)
		}
		if len(command.Args) > 0 {
			commands = append(commands, command)
		}
	}
	return commands
}

func laterOfEnv(call *call) []Later {
	setsProfile := func(w word) bool { return w.isOperand() && sets(envvar.Profile)(w.value) }
	splits := splitsString(call.words)
	if splits {
		call, _ = withStringSplit(call) // a guess is enough to look for references
	}
	dir := lastValue(call.words, "-C --chdir")
	if len(call.inner) == 0 || !splits && dir == "" && !slices.ContainsFunc(call.words, setsProfile) {
		return nil
	}
	return []Later{{Args: textsOf(call.inner), Dir: dir}}
}
