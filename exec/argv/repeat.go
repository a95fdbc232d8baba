package argv

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"pentect/internal/envvar"
)

// RepeatCommand is the hidden command that a launcher starts in the place of a command that holds a secret or needs one.
// See Repeat and Later.
const RepeatCommand = "__repeat"

// item is the word that xargs and find replace.
const item = "{}"

// The options with which xargs replaces a word, and those after which find has a command.
const (
	replaceOptions = "-I -i --replace"
	execOptions    = "-exec -execdir -ok -okdir"
)

// template is a command that runs once for each item or list of items.
type template struct {
	Args []Arg
	// Replace is the text in Args that an item replaces. If it is empty, the items follow Args.
	Replace string
	// Shown is set if Repeat prints the command in the place of xargs -t, which would print RepeatCommand.
	Shown bool
}

// Repeat returns the command that RepeatCommand is to run. It takes the name of the variable that holds a template, and then the items.
func Repeat(args []string) ([]Arg, error) {
	if len(args) == 0 {
		return nil, errors.New("there is no program to run")
	}
	var t template
	if err := gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(os.Getenv(args[0])))).Decode(&t); err != nil {
		return nil, errors.New("the variable that holds the command is gone")
	}
	command := t.fill(args[1:]...)
	if t.Shown {
		show(textsOf(command))
	}
	return command, os.Unsetenv(args[0])
}

// show prints a command as GNU xargs does.
func show(words []string) {
	needsQuotes := regexp.MustCompile("^$|^[#~]|^[{}]$|[\\s!\"$&'()*;<=>?[\\\\^`|]")
	for i, word := range words {
		if needsQuotes.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	fmt.Fprintln(os.Stderr, strings.Join(words, " "))
}

// withoutVerbose returns one of xargs's options without -t, which may be in a group such as -rtn1.
func withoutVerbose(w word) (rest word, had bool) {
	flags := cmp.Or(w.before, w.name)
	switch {
	case w.is("-t --verbose"):
		return word{name: w.name}, true
	case strings.HasPrefix(flags, "--") || !strings.Contains(flags, "t"):
		return w, false
	}
	w.args = slices.Concat(plain(strings.Replace(w.args[0].Text, "t", "", 1)), w.args[1:])
	w.before = strings.TrimSuffix(strings.Replace(w.before, "t", "", 1), "-")
	return w, true
}

// needsRepeat reports whether a command holds a secret, or can be prepared only when it starts.
func (c *command) needsRepeat(args []Arg) bool {
	canRewrite := len(args) > 0 && c.getenv(envvar.Link) != "" && c.wrapper.reach < anotherUser
	return labelOf(args) != "" || canRewrite
}

func (t template) fill(items ...string) []Arg {
	if t.Replace == "" {
		return slices.Concat(t.Args, plain(items...))
	}
	args := slices.Clone(t.Args)
	for i := range args {
		args[i].Text = strings.ReplaceAll(args[i].Text, t.Replace, strings.Join(items, " "))
	}
	return args
}

// addRepeat appends the command that runs t.
func (c *command) addRepeat(t template) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(t); err != nil {
		return err
	}
	c.add(self, RepeatCommand, c.moveToOwnEnv(base64.StdEncoding.EncodeToString(encoded.Bytes())))
	c.repeated = append(c.repeated, t)
	return nil
}

// checkRepeated refuses once, and with Pentect's own status, what Repeat would refuse for any ordinary item.
func (c *command) checkRepeated() error {
	for _, t := range c.repeated {
		trial, err := planEarly(t.fill("item"))
		if err != nil && !trial.inDoubt {
			return err
		}
		c.pasted = append(c.pasted, trial.pasted...)
	}
	return nil
}

func planXargs(c *command, call *call) error {
	c.screenInput(call.words)
	t := template{Args: call.inner}
	call.inner = nil
	if !c.needsRepeat(t.Args) || hasOption(call.words, "-J") {
		return c.keep(call.args[1:]...)
	}
	for i, w := range call.words {
		if rest, had := withoutVerbose(w); had && labelOf(call.args) == "" {
			w, call.words[i], t.Shown = rest, rest, true
		}
		if w.is(replaceOptions) && !w.isSecret() {
			t.Replace = cmp.Or(w.value, item)
			call.words[i].args = plain(strings.Fields(w.before + " -I " + item)...)
		}
	}
	if err := c.move(call.words...); err != nil {
		return err
	}
	if err := c.addRepeat(t); err != nil {
		return err
	}
	if t.Replace != "" {
		c.add(item)
	}
	return nil
}

// planFind has Repeat run each command that holds a secret. The items are names of files, which are no secret.
func planFind(c *command, call *call) error {
	args := argsOf(call.words)
	for len(args) > 0 {
		starts := args[0].Label == "" && oneOf(args[0].Text, execOptions)
		if err := c.keep(args[0]); err != nil {
			return err
		}
		args = args[1:]
		end := endOfExec(args)
		if !starts || end < 0 || !c.needsRepeat(args[:end]) {
			continue
		}
		t := template{Args: args[:end], Replace: item}
		if args[end].Text == "+" {
			t = template{Args: args[:end-1]}
		}
		if err := c.addRepeat(t); err != nil {
			return err
		}
		c.add(item)
		args = args[end:]
	}
	return nil
}

func endOfExec(args []Arg) int {
	for i, arg := range args {
		if arg.Text == ";" || arg.Text == "+" && i > 0 && args[i-1].Text == item {
			return i
		}
	}
	return -1
}

func anyWords([]word) bool { return true }

// planParallel only screens the input. GNU parallel gives its command to a shell as one argument.
func planParallel(c *command, call *call) error {
	args := append(argsOf(call.words), call.inner...)
	call.inner = nil
	hasList, inFiles := false, false
	for _, arg := range args {
		switch {
		case oneOf(arg.Text, "::: :::+ :::: ::::+"):
			hasList, inFiles = true, strings.HasPrefix(arg.Text, "::::")
		case inFiles:
			c.screenFile(arg.Text)
		}
	}
	if !hasList && !hasOption(call.words, "--pipe --pipepart --pipe-part --version --help") || hasOption(call.words, "-a --arg-file") {
		c.screenInput(call.words)
	}
	return c.keep(args...)
}
