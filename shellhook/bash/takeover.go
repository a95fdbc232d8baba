package bash

import (
	"slices"
	"strconv"
	"strings"

	"pentect/bindings"
	"pentect/internal/envvar"
	"pentect/internal/memfile"
	"pentect/shellhook"
	"pentect/shellhook/hook"
	"pentect/shellhook/rewrite"
)

// TakeOver implements hook.Shell.
func (Shell) TakeOver(s *hook.State, rest hook.Rest, link shellhook.Link) (*shellhook.Launch, error) {
	state, err := memfile.New([]byte(restoring(s, link) + rest.Setup))
	if err != nil {
		return nil, err
	}
	args := []string{s.Facts['B'], "--norc"}
	if hasShopt(s, "extglob") {
		args = append(args, "-O", "extglob")
	}
	if rest.Source == shellhook.FromArgument {
		args = append(args, "-c", "--")
	}
	l := launcher{
		link: link, args: slices.Concat(args, rest.Args), shell: shellhook.Invocation{Source: rest.Source, Operand: len(args)},
		script: rest.Script, traits: rest.Traits, first: evalOf(state) + "; " + resuming(s), name: s.Facts['0'], skipsStartup: true,
	}
	launch, err := l.launch()
	if err != nil {
		return nil, err
	}
	launch.Files = append(launch.Files, state)
	return launch, nil
}

// ExpandAliases implements hook.Shell.
func (Shell) ExpandAliases(line string, aliases map[string]string) (string, error) {
	return rewrite.ExpandAliases(line, aliases, Shell{}.Options(nil).Language)
}

// Send implements hook.Shell.
func (Shell) Send(substitution, command string) string { return command + " 87< " + substitution }

// attributes returns the option letters of a declaration.
func attributes(source string) string {
	letters, _, _ := strings.Cut(strings.TrimPrefix(source, "declare -"), " ")
	return letters
}

// ownVariables are those that bash sets by itself, apart from the ones that start with BASH_.
var ownVariables = []string{
	"_", "IFS", "BASH", "BASHOPTS", "BASHPID", "DIRSTACK", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "FUNCNAME", "GROUPS",
	"HISTCMD", "LINENO", "PIPESTATUS", "PPID", "PWD", "RANDOM", "SHELLOPTS", "SHLVL", "SRANDOM", "UID",
}

// Travels implements hook.Shell. It leaves out bash's own variables, the hook's, and the bindings that were inherited.
func (Shell) Travels(name, source string) bool {
	switch name {
	case "BASH_ENV", "BASH_XTRACEFD", "BASH_COMPAT", "BASH_REMATCH":
		return true
	case "__name", "__ifs", "__options", "__verdict", envvar.Session, envvar.Home:
		return false
	}
	if strings.HasPrefix(name, bindings.Prefix) {
		return !strings.ContainsAny(attributes(source), "nx")
	}
	return !slices.Contains(ownVariables, name) && !strings.HasPrefix(name, "BASH_") && !strings.HasPrefix(name, "__pentect_")
}

func hasShopt(s *hook.State, name string) bool {
	return strings.Contains(s.Facts['s'], "shopt -s "+name+"\n")
}

// restoring returns the text that gives a new shell this state. Each declaration is evaluated by
// itself, so that one which fails takes no other with it.
func restoring(s *hook.State, link shellhook.Link) string {
	var out strings.Builder
	eval := func(source string) { out.WriteString("builtin eval " + rewrite.Quote(source) + "\n") }
	out.WriteString("set +ae; unset -v BASH_ENV; shopt -s extglob\n")
	for _, v := range s.Variables {
		eval(v.Source)
	}
	// Each is rewritten when it is first called.
	for _, f := range s.Functions {
		eval(f.Source)
	}
	eval(reportDefinition(link))
	eval(s.Facts['s'])
	if s.Kind() != hook.AtPrompt {
		eval(s.Facts['a'])
	}
	out.WriteString("IFS=" + rewrite.Quote(s.Facts['i']) + " __pentect_pid[0]=" + rewrite.Quote(s.Facts['P']) + " __pentect_job[0]=" + rewrite.Quote(s.Facts['J']) + "\nbuiltin set +Bh --")
	for _, arg := range s.Arguments {
		out.WriteString(" " + rewrite.Quote(arg))
	}
	out.WriteString("\n")
	for option := range strings.SplitSeq(s.Facts['o'], ":") {
		forPrompts := []string{"", "emacs", "vi", "history", "histexpand", "ignoreeof", "notify", "onecmd", "privileged", "verbose"}
		if !slices.Contains(forPrompts, option) && (option != "monitor" || s.Kind() != hook.AtPrompt) {
			out.WriteString("builtin set -o " + option + "\n")
		}
	}
	return out.String()
}

// resuming returns the commands that put $? and $_ back.
func resuming(s *hook.State) string {
	status, _ := strconv.Atoi(s.Facts['?'])
	last := rewrite.QuoteLine(s.Facts['_'])
	return "__pentect_return " + strconv.Itoa(status) + " " + last + " && : " + last + "; "
}

func reportDefinition(link shellhook.Link) string {
	return hook.ReportFunction + `() { local __pentect_state=("$?") IFS=' '; (exec ` + rewrite.Quote(link.Self) + " " + hook.Command(Shell{}) +
		` report "$1" 2>&9 87< <(builtin printf '%s\0' "${@:2}")) || return 125; return "$__pentect_state"; }`
}

// Describe implements hook.Shell. The words are the variable's name, its
// attributes, the number of its elements, their keys and their values.
func (Shell) Describe(s *hook.State, v rewrite.Variable) string {
	var before, now string
	if at := slices.IndexFunc(s.Variables, func(d hook.Declared) bool { return d.Name == v.Name }); at >= 0 {
		before = attributes(s.Variables[at].Source)
	}
	if v.Keyed || strings.Contains(before, "A") {
		now += "A"
	}
	if v.Exported || strings.Contains(before, "x") {
		now += "x"
	}
	if v.Served {
		now += hook.Served
	}
	return strings.ReplaceAll(` NAME '-`+now+`' ${NAME[@]+"${#NAME[@]}" "${!NAME[@]}" "${NAME[@]}"} .`, "NAME", v.Name)
}

// Assign implements hook.Shell.
func (Shell) Assign(name, attributes string, keys, values []string) string {
	if name == "PWD" {
		return "[[ $PWD == " + rewrite.Quote(values[0]) + " ]] || builtin cd -- " + rewrite.Quote(values[0]) + "\n"
	}
	declare := "declare -g" + strings.TrimPrefix(attributes, "-") + " " + name
	if len(keys) == 1 && keys[0] == "0" {
		return declare + "=" + rewrite.Quote(values[0]) + "\n"
	}
	var elements []string
	for i, key := range keys {
		elements = append(elements, "["+rewrite.Quote(key)+"]="+rewrite.Quote(values[i]))
	}
	return declare + "=(" + strings.Join(elements, " ") + ")\n"
}
