package gate

import (
	"bufio"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/exec/argv"
	"pentect/internal/fault"
	"pentect/project/publish"
	"pentect/shellhook"
	"pentect/shellhook/taskfile"
)

// A request is what rewritten text asks. It is sent as words that each end in a NUL:
//
//	COUNT TOKEN SHELL TRAITS OPERATION ARG...
//
// COUNT is the number of ARGs. The reply is a line for each of its words, quoted for the shell, and then a dot.
// Its first word is "ok", or "error" before a message. The others depend on the operation:
//
//	load DIR DESTINATION NEED...      for each need, "+" and the value, or "-" and "" for a missing optional one;
//	                                  and then any NAME=VALUE that the shell is to export, for the proxy
//	check DIR PATH OPTIONS WORD...    "clean" if the shell may start the command itself, or else "start"
//	publish DIR PROGRAM OPTIONS FILE… nothing; an error if an agent must not put the values in the files, or in free text.
//	                                  With the HOW "written", the first FILE is the text that the others are to get
//	code KIND NAME TEXT               the text, rewritten
//	names OWN                         the session's bindings, but for those in OWN, with spaces between them
//
// DESTINATION is CHANNEL:PROGRAM:HOST, for the log. DIR is the shell's working folder, from which names are looked up.
// OPTIONS is HOW:BINDING,BINDING, and lists the values that the words are known to have.
type request struct {
	token, shell, operation string
	traits, args            []string
}

// profile returns the shell's PENTECT_PROFILE, which it sends as the trait profile=NAME.
func (r request) profile() string {
	for _, trait := range r.traits {
		if name, ok := strings.CutPrefix(trait, "profile="); ok {
			return name
		}
	}
	return ""
}

var errMalformed = errors.New("a script's request is malformed")

func readRequest(r *bufio.Reader) (request, error) {
	const headWords = 5
	var words []string
	for count := 0; len(words) < headWords+count; {
		word, err := r.ReadString(0)
		if err != nil {
			return request{}, errMalformed
		}
		words = append(words, strings.TrimSuffix(word, "\x00"))
		count, _ = strconv.Atoi(words[0])
	}
	return request{token: words[1], shell: words[2], traits: strings.Fields(words[3]), operation: words[4], args: words[headWords:]}, nil
}

// An answerer answers the requests of one run.
type answerer struct {
	client *broker.Client
	link   shellhook.Link
}

func (a answerer) run(place shellhook.Place) shellhook.Run {
	return shellhook.Run{Link: a.link, Catalog: shellhook.NewCatalog(a.client), Place: place.ForAgent(a.client)}
}

// at returns an answerer that looks names up from the shell's folder.
func (a answerer) at(dir string) answerer {
	a.client = a.client.At(dir)
	return a
}

// reply returns the whole answer. err is why the broker cannot be reached, if it cannot.
func (a answerer) reply(r request, err error) string {
	shell, isCaller := Named(r.shell).(shellhook.Caller)
	if !isCaller {
		return ""
	}
	var words []string
	if err == nil {
		words, err = a.answer(r, shell)
	}
	words = append([]string{"ok"}, words...)
	if err != nil {
		words = []string{"error", fault.Message(err)}
	}
	var reply strings.Builder
	for _, word := range words {
		reply.WriteString(shell.Quote(word) + "\n")
	}
	return reply.String() + "."
}

func (a answerer) answer(r request, shell shellhook.Caller) ([]string, error) {
	a.client = a.client.InProfile(r.profile())
	switch args := r.args; {
	case r.operation == "load" && len(args) > 2:
		return a.at(args[0]).load(args[1], args[2:], r.shell)
	case r.operation == "check" && len(args) > 2:
		clean, err := a.at(args[0]).isClean(args[3:], usedIn(args[2]), shellhook.Place{Dir: args[0], Path: args[1]}, r.traits)
		if clean {
			return []string{"clean"}, err
		}
		return []string{"start"}, err
	case r.operation == "publish" && len(args) > 2:
		return nil, a.at(args[0]).checkPublishing(args[0], args[1], args[2], args[3:])
	case r.operation == "code" && len(args) == 3:
		text, err := shell.Rewrite(shellhook.Code{Kind: args[0], Name: args[1], Text: args[2], Traits: r.traits}, a.run(shellhook.Place{}))
		if err != nil {
			a.client.Session().Refused("the command cannot be run safely")
		}
		return []string{text}, err
	case r.operation == "names" && len(args) == 1:
		names, err := shellhook.BindingNames(a.client)
		own := strings.Fields(args[0])
		return []string{strings.Join(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(own, name) }), " ")}, err
	}
	return nil, errMalformed
}

func usedIn(options string) (used []bindings.Ref) {
	_, list, _ := strings.Cut(options, ":")
	for binding := range strings.SplitSeq(list, ",") {
		if ref, ok := bindings.ParseVariable(binding); ok {
			used = append(used, ref)
		}
	}
	return used
}

// CheckAhead returns a Run's IsClean.
func CheckAhead(client *broker.Client, run shellhook.Run) func(words []string) bool {
	return func(words []string) bool {
		clean, err := answerer{client, run.Link}.isClean(words, nil, run.Place, nil)
		return clean && err == nil // the gate will say what the error is
	}
}

func (a answerer) isClean(words []string, used []bindings.Ref, place shellhook.Place, traits []string) (bool, error) {
	if len(words) == 0 {
		return true, nil
	}
	place = place.ForOneCommand()
	name := words[max(0, slices.IndexFunc(words, func(word string) bool { return word != "command" && word != "builtin" }))]
	if shellhook.IsEvaluator(name) || shellhook.NeedsStart(words) || shellhook.MayNeedGate(words, place.ForAgent(a.client)) || Named("powershell").Runs(words, place) {
		return false, nil
	}
	if len(place.SourceBindings(words)) > 0 || place.ForAgent(a.client).PutsOff(words) {
		return false, nil
	}
	if _, isRunner := taskfile.Find(words); isRunner {
		return false, nil // its files depend on the script's environment
	}
	if err := shellhook.CheckScriptReach(words, "", a.run(place)); err != nil {
		return false, err
	}
	if slices.Contains(traits, shellhook.Idle) {
		return true, nil
	}
	args, err := argv.Search(a.client, words, used)
	return !slices.ContainsFunc(args, func(arg argv.Arg) bool { return arg.Label != "" }), err
}

func (a answerer) load(label string, requests []string, shell string) (words []string, err error) {
	needs := make([]shellhook.Need, len(requests))
	for i, request := range requests {
		needs[i], err = shellhook.ParseNeed(request)
		if err != nil {
			return nil, err
		}
	}
	channel, program, _ := strings.Cut(label, ":")
	program, host, _ := strings.Cut(program, ":")
	values, err := fetch(a.client, needs, broker.Use{Channel: cmp.Or(channel, shellhook.ViaShell), Program: cmp.Or(program, shell), Host: host})
	for _, need := range needs {
		if value, found := values[need.Ref]; found {
			words = append(words, "+", value)
		} else {
			words = append(words, "-", "")
		}
	}
	return append(words, a.client.LateEnv()...), err
}

// checkPublishing also has the log name each file that gets a value.
func (a answerer) checkPublishing(dir, program, options string, files []string) (err error) {
	refs := usedIn(options)
	switch place, _, _ := strings.Cut(options, ":"); place {
	case "message":
		err = publish.CheckMessage(a.client, program, refs)
	case "text":
		err = publish.CheckText(a.client, program, refs)
	case "written":
		for _, file := range files[1:] {
			err = cmp.Or(err, publish.CheckQuoting(a.client, file, files[0]))
		}
		return err
	case "draft":
		for _, file := range files {
			err = cmp.Or(err, publish.CheckDraft(a.client, shellhook.Place{Dir: dir}.File(file), refs))
		}
		files = nil // the next request has them again
	}
	needs := make([]shellhook.Need, len(refs))
	for i, ref := range refs {
		needs[i] = shellhook.Need{Ref: ref, Mode: shellhook.Optional}
	}
	for _, file := range files {
		if err == nil {
			err = publish.CheckFile(a.client, shellhook.Place{Dir: dir}.File(file), refs)
		}
		if err == nil {
			_, err = fetch(a.client, needs, broker.Use{Channel: "write", Program: program, File: file})
		}
	}
	if err != nil {
		a.client.Session().Refused("an agent's command would publish a value")
	}
	return err
}

// fetch returns the values that are needed. One that may be missing, and is, is left out.
func fetch(client *broker.Client, needs []shellhook.Need, use broker.Use) (map[bindings.Ref]string, error) {
	catalog := shellhook.NewCatalog(client)
	needs = slices.DeleteFunc(slices.Clone(needs), func(n shellhook.Need) bool { return n.Mode == shellhook.Optional && !catalog.Holds(n.Ref) })
	values := map[bindings.Ref]string{}
	for batch := range slices.Chunk(needs, broker.FetchBatch) {
		refs := make([]bindings.Ref, len(batch))
		for i, need := range batch {
			refs[i] = need.Ref
		}
		fetched, err := client.Fetch(refs, use)
		if err != nil {
			return nil, err
		}
		for i, need := range batch {
			values[need.Ref] = string(fetched[i])
			err = cmp.Or(err, checkValue(need, values[need.Ref]))
		}
		store.Wipe(fetched)
		if err != nil {
			return nil, err
		}
	}
	return values, catalog.Err()
}

// maxVariable is Linux's limit on one entry of the environment.
const maxVariable = 128 << 10

func checkValue(need shellhook.Need, value string) error {
	label := need.Ref.Label()
	switch {
	case strings.Contains(value, "\x00"):
		return fault.New(label+" has a NUL byte, which a shell or a variable cannot hold", "give it with --secret-file or --secret-stdin")
	case need.Mode == shellhook.InEnvironment && len(value) >= maxVariable:
		return fault.New(label+" is longer than the limit of 128 KiB for a variable in the environment",
			"give it on stdin: printf %s \"$"+need.Ref.Binding()+"\" | PROGRAM")
	case need.Mode == shellhook.Integer && strings.Trim(strings.TrimLeft(strings.TrimSpace(value), "+-"), "0123456789") != "":
		return fault.New(label+" is used in arithmetic, but is not a whole number", "the shell would evaluate it as an expression; compare it as text")
	}
	return nil
}
