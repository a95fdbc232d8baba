package gate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/exec/argv"
	"pentect/internal/fault"
	"pentect/shellhook"
)

// ArgumentsCommand is the hidden command that starts a program whose plain arguments hold references. See StartArguments.
const ArgumentsCommand = "__arguments"

// Each argument of ArgumentsCommand starts with one of these flags.
const (
	asWritten      = "P"
	withReferences = "S"
)

// checkArguments looks at the arguments that no shell reads. It returns those that have a reference.
func checkArguments(words []string, run shellhook.Run) (referring []string, err error) {
	program, _ := argv.ProgramAt(words)
	if shellhook.IsSelf(words[program]) {
		return nil, nil
	}
	if !slices.ContainsFunc(words, shellhook.Mentions) {
		return nil, argv.EmptyCredential(words)
	}
	if err := shellhook.CheckReach(words, run.Catalog); err != nil {
		return nil, err
	}
	shell, runsShell := shellhook.FindShell(words)
	code := argv.InlineCode(words)
	args := make([]argv.Arg, len(words))
	var refs []bindings.Ref
	refsBefore := make([]int, len(words))
	for i, word := range words {
		args[i].Text, refsBefore[i] = word, len(refs)
		if runsShell && shell.Source == shellhook.FromArgument && i == shell.Operand {
			continue // a shell's text has references of its own
		}
		found := shellhook.ReferencesIn(word)
		isCode := slices.Contains(code, word) || (i > 0 && words[i-1] == "-c" && slices.ContainsFunc(words[:i], isShell))
		if len(found) == 0 || (isCode && !slices.ContainsFunc(found, isHandle)) {
			// In an interpreter's code, a dollar sign is the interpreter's.
			if err := checkDollarSigns(word, words, run.Catalog); err != nil {
				return nil, err
			}
			continue
		}
		referring = append(referring, word)
		args[i].Text = filled(word, func(ref bindings.Ref) string {
			refs = append(refs, ref)
			if run.Catalog.IsSecret(ref) {
				args[i].Label = cmp.Or(args[i].Label, ref.Label())
			}
			return string(argv.Unknown)
		})
	}
	if err := run.Catalog.Usable(refs); err != nil {
		return nil, err
	}
	if err := run.Catalog.CheckStandIns(words, func(from int) []bindings.Ref { return refs[refsBefore[from]:] }, nil); err != nil {
		return nil, err
	}
	_, err = argv.Check(args)
	return referring, err
}

// expandsText matches code that hands text to a shell, or expands variables in it.
const expandsText = `(?i)system|popen|exec|spawn|passthru|shell|sh['"]|getoutput|expandvars|template|qx|%x|` + "`"

// checkDollarSigns refuses code in which $PENTECT_X would stay as it is, as in Python, or be empty, as in Perl.
func checkDollarSigns(code string, words []string, catalog *shellhook.Catalog) error {
	at, _ := argv.ProgramAt(words)
	program := shellhook.ProgramName(words[at])
	for _, mention := range shellhook.ReferencesIn(code) {
		binding := mention.Ref.Binding()
		isReadByName := strings.Count(code, binding) > strings.Count(code, "$"+binding)+strings.Count(code, "${"+binding)
		isExpanded := slices.ContainsFunc(words, isShell) || program == "envsubst" || regexp.MustCompile(expandsText).MatchString(code)
		if !isReadByName && !isExpanded && catalog.Holds(mention.Ref) {
			return fault.New(program+" would not expand $"+binding+" in its code",
				"have the code read the environment variable "+binding+", as in os.environ[\""+binding+"\"] or process.env."+binding)
		}
	}
	return nil
}

func isShell(arg string) bool {
	_, ok := shellhook.FindShell([]string{arg})
	return ok || Named("powershell").Runs([]string{arg}, shellhook.Place{})
}

func isHandle(mention shellhook.Mention) bool { return !mention.Expanded }

// filled returns word with each reference replaced.
func filled(word string, with func(bindings.Ref) string) string {
	var out strings.Builder
	at := 0
	for _, mention := range shellhook.ReferencesIn(word) {
		out.WriteString(word[at:mention.Start] + with(mention.Ref))
		at = mention.End
	}
	return out.String() + word[at:]
}

func throughArgumentsCommand(words, referring []string, self string) []string {
	refers := map[string]bool{}
	for _, word := range referring {
		refers[word] = true
	}
	args := []string{self, ArgumentsCommand}
	for _, word := range words {
		if refers[word] {
			args = append(args, withReferences+word)
		} else {
			args = append(args, asWritten+word)
		}
	}
	return args
}

// StartArguments is ArgumentsCommand. It fills in the references, and becomes the program with each secret in a safe channel.
func StartArguments(client *broker.Client, flagged []string) error {
	words := make([]string, len(flagged))
	var needs []shellhook.Need
	var used []bindings.Ref
	for i, word := range flagged {
		words[i] = word[len(asWritten):]
		if strings.HasPrefix(word, withReferences) {
			for _, mention := range shellhook.ReferencesIn(words[i]) {
				needs = append(needs, shellhook.Need{Ref: mention.Ref, Mode: shellhook.Required})
				used = append(used, mention.Ref)
			}
		}
	}
	values, err := fetch(client, needs, broker.Use{Channel: "program's channel", Program: shellhook.ProgramName(words[0])})
	if err != nil {
		return err
	}
	for i, word := range flagged {
		if strings.HasPrefix(word, withReferences) {
			words[i] = filled(words[i], func(ref bindings.Ref) string { return values[ref] })
		}
	}
	link, err := taskLink()
	if err != nil {
		return argv.Start(client, words, used) // Prepare has found no task runner
	}
	args, err := argv.Search(client, words, used)
	if err != nil {
		return err
	}
	return become(client, link, args, nil, nil)
}
