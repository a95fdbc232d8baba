package publish

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"pentect/broker"
	"pentect/internal/fault"
	"pentect/internal/git"
	"pentect/project/scan"
)

// maxListed is how many places a message names.
const maxListed = 10

const rewordAdvice = "write the message again with the plain name, not the value or a handle"

// CheckCommit runs in git's hook. It returns why the commit, whose message is in the file, must not be made.
func CheckCommit(client *broker.Client, messageFile string) error {
	message, err := scan.Tree(client, []string{messageFile}, scan.Options{StoredOnly: true})
	if err != nil {
		return err
	}
	changes, err := scan.Commit(client)
	if err != nil {
		return err
	}
	if unread := append(message.Unread, changes.Unread...); len(unread) > 0 {
		return fmt.Errorf("nothing was committed, because %q cannot be searched for secrets: %s", unread[0].Path, unread[0].Cause)
	}
	var places, advice []string
	for _, find := range message.Finds {
		if isInVerboseDiff(messageFile, find.Line) {
			continue
		}
		places = append(places, find.Label+" in its message")
		advice = []string{rewordAdvice}
	}
	for _, find := range changes.Finds {
		places = append(places, fmt.Sprintf("%s in %q, line %d", find.Label, find.Path, find.Line))
	}
	if len(changes.Finds) > 0 {
		advice = append(advice, "take the value out of the file, have the program read it from its environment, and `git add` the file again",
			"or leave a new file out: list it in .gitignore, and run `git reset -q -- FILE`")
	}
	if len(places) == 0 {
		return nil
	}
	client.Session().Refused("a commit would add a stored secret")
	advice = append(advice, "if the value belongs in the repository, ask the user to commit it from a terminal of their own")
	return fault.New("nothing was committed, because the commit would add a stored secret: "+
		strings.Join(places[:min(len(places), maxListed)], "; "), strings.Join(advice, "\n"))
}

// isInVerboseDiff reports whether a line is in the diff that `git commit -v` shows in the editor, and then cuts off.
func isInVerboseDiff(messageFile string, line int) bool {
	const scissors = " ------------------------ >8 ------------------------\n"
	text, _ := os.ReadFile(messageFile) // without it, the line counts
	before, _, found := strings.Cut(string(text), scissors)
	usesEditor := os.Getenv("GIT_EDITOR") != ":"
	return found && usesEditor && line > strings.Count(before, "\n")+1
}

// CheckRefs runs in git's reference-transaction hook, whose input is lines of "OLD NEW REF". It returns why a tag or a
// note among them must not be made.
func CheckRefs(client *broker.Client, input io.Reader) error {
	updates, err := io.ReadAll(input)
	if err != nil {
		return err
	}
	text, err := newTagsAndNotes(string(updates))
	if err != nil {
		return err
	}
	report, err := scan.Text(client, text)
	if err != nil || len(report.Finds) == 0 {
		return err
	}
	client.Session().Refused("a tag or a note would hold a stored secret")
	return fault.New("no tag or note was made, because its message has a stored secret: "+report.Finds[0].Label, rewordAdvice)
}

// newTagsAndNotes returns the text of the annotated tags and the notes that updates add. Packing refs updates the old ones too.
func newTagsAndNotes(updates string) (string, error) {
	ask := func(input []string, args ...string) (string, error) {
		if len(input) == 0 {
			return "", nil
		}
		cmd := git.CommandHere(context.Background(), args...)
		cmd.Stdin = strings.NewReader(strings.Join(input, "\n") + "\n")
		return git.Output(cmd)
	}
	listed, err := git.Output(git.CommandHere(context.Background(), "for-each-ref", "--format=%(objectname)", "refs/tags", "refs/notes"))
	if err != nil {
		return "", err
	}
	present := slices.Sorted(strings.FieldsSeq(listed))
	var tags, notes, objects []string
	for line := range strings.Lines(updates) {
		fields := strings.Fields(line)
		if len(fields) != 3 || strings.Trim(fields[1], "0") == "" {
			continue
		}
		switch _, isOld := slices.BinarySearch(present, fields[1]); {
		case isOld:
		case strings.HasPrefix(fields[2], "refs/tags/"):
			tags = append(tags, fields[1])
		case strings.HasPrefix(fields[2], "refs/notes/"):
			notes = append(notes, fields[1])
		}
	}
	typed, err := ask(tags, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(typed) {
		if name, isTag := strings.CutSuffix(line, " tag\n"); isTag {
			objects = append(objects, name)
		}
	}
	// A note is a file in a commit. Each line is ":MODE MODE BLOB BLOB STATUS PATH".
	changed, err := ask(notes, "diff-tree", "--stdin", "-r", "--root", "--no-commit-id", "--find-renames=100%", "--diff-filter=AM")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(changed) {
		if fields := strings.Fields(line); len(fields) > 3 {
			objects = append(objects, fields[3])
		}
	}
	return ask(objects, "cat-file", "--batch")
}
