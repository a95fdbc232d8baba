package scan

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/broker"
	"pentect/internal/fault"
	"pentect/internal/git"
)

// The modes that git gives to what is not a regular file.
const (
	modeAbsent    = "000000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// version is a file as it is in HEAD or in the index.
type version struct {
	*file
	mode, blob string
}

// change is a staged change to one file, which may be renamed by it.
type change struct{ before, after version }

// Staged searches what the staged changes add, in all files or below paths. It reads the whole of each file from the
// index, since a secret's context may be on a line that has not changed, and leaves out the hits that HEAD has too.
func Staged(client *broker.Client, paths []string) (Report, error) {
	files, err := stagedFiles(newReader(client, false), paths)
	return newReport(files), err
}

// Commit is Staged for the stored secrets that neither the last commit has, nor one that is being merged or replayed.
func Commit(client *broker.Client) (Report, error) {
	files, err := stagedFiles(newReader(client, true), nil)
	discountCommitted(files, git.Head, "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
	return newReport(files), err
}

// Text searches a text that is in no file for stored secrets.
func Text(client *broker.Client, text string) (Report, error) {
	r, f := newReader(client, true), new(file)
	if err := r.readContent(f, strings.NewReader(text)); err != nil {
		return Report{}, err
	}
	err := r.flush()
	return newReport([]*file{f}), err
}

// discountCommitted cancels the hits whose values are somewhere in one of the commits, which need not exist.
func discountCommitted(files []*file, commits ...string) {
	committed := map[string]bool{"": false}
	for _, f := range files {
		for i, h := range f.content {
			if _, asked := committed[h.value]; h.counts && !asked {
				committed[h.value] = slices.ContainsFunc(commits, func(commit string) bool {
					return git.Holds(git.Root(filepath.Dir(f.absolute)), commit, []byte(h.value))
				})
			}
			f.content[i].counts = h.counts && !committed[h.value]
		}
	}
}

func stagedFiles(r *reader, paths []string) ([]*file, error) {
	changes, err := stagedChanges(paths, newFolders(r.client.Session().Warn))
	if err != nil {
		return nil, err
	}
	var added, replaced []version
	var files []*file
	for _, c := range changes {
		added, files = append(added, c.after), append(files, c.after.file)
	}
	if err := readVersions(r, added); err != nil {
		return nil, err
	}
	for _, c := range changes {
		if len(c.after.name)+len(c.after.content) > 0 && c.before.mode != modeAbsent {
			replaced = append(replaced, c.before)
		}
	}
	if err := readVersions(r, replaced); err != nil {
		return nil, err
	}
	for _, c := range changes {
		discount(c.after.name, c.before.name)
		discount(c.after.content, c.before.content)
	}
	return files, nil
}

// discount has each earlier hit cancel one that is the same.
func discount(hits, earlier []hit) {
	counts := map[[sha256.Size]byte]int{}
	for _, h := range earlier {
		if h.counts {
			counts[h.context]++
		}
	}
	for i, h := range hits {
		if h.counts && counts[h.context] > 0 {
			counts[h.context]--
			hits[i].counts = false
		}
	}
}

func stagedChanges(paths []string, folders *folders) ([]change, error) {
	workingFolder, err := realWorkingFolder()
	if err != nil {
		return nil, err
	}
	root, err := git.Output(git.CommandHere(context.Background(), "rev-parse", "--show-toplevel"))
	if err != nil {
		return nil, fault.WithHint(err, "--staged needs git and a work tree; without it, scan searches the files on disk")
	}
	// The flags undo whatever the user's config says about diffs.
	args := []string{"--literal-pathspecs", "-c", "diff.relative=false", "diff", "--cached", "--raw", "-z", "--no-abbrev",
		"--no-color", "--find-renames", "--diff-filter=d", "--"}
	list, err := git.Output(git.CommandHere(context.Background(), append(args, paths...)...))
	if err != nil {
		return nil, err
	}
	newVersion := func(path, mode, blob string) version {
		f := newFile(filepath.Join(strings.TrimSuffix(root, "\n"), path), "")
		f.accepted, f.isLink = folders.accepts(f.absolute), mode == modeLink
		relative, err := filepath.Rel(workingFolder, f.absolute)
		if err == nil {
			f.path = relative
		}
		return version{f, mode, blob}
	}
	changes, err := parseChanges(list, newVersion)
	// To git, a mistyped path is one without changes.
	for _, path := range paths {
		missing := newFile(path, workingFolder)
		_, missing.err = os.Lstat(path)
		isStaged := func(c change) bool { return strings.HasPrefix(c.after.absolute, missing.absolute) }
		if missing.err != nil && !slices.ContainsFunc(changes, isStaged) {
			changes = append(changes, change{version{file: &file{}, mode: modeAbsent}, version{file: missing}})
		}
	}
	return changes, err
}

// parseChanges reads records of the form ":MODE MODE BLOB BLOB STATUS", a path, and for a rename the new path.
func parseChanges(list string, newVersion func(path, mode, blob string) version) (changes []change, err error) {
	for fields := strings.Split(list, "\x00"); len(fields) > 1; {
		record, last := strings.Fields(strings.TrimPrefix(fields[0], ":")), 1
		if len(record) == 5 && record[4][0] == 'R' {
			last = 2
		}
		if len(record) != 5 || len(fields) <= last {
			return nil, errors.New("git's list of the staged changes is malformed")
		}
		c := change{newVersion(fields[1], record[0], record[2]), newVersion(fields[last], record[1], record[3])}
		if record[4] == "U" {
			c.after.err = errors.New("it has a conflict that is not resolved")
		}
		changes, fields = append(changes, c), fields[last+1:]
	}
	return changes, nil
}

func (v version) hasContent() bool { return v.err == nil && v.mode != modeSubmodule }

// readVersions gets all the contents from one git process.
func readVersions(r *reader, versions []version) error {
	if len(versions) == 0 {
		return nil
	}
	var wanted strings.Builder
	for _, v := range versions {
		if v.hasContent() {
			wanted.WriteString(v.blob + "\n")
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cmd := git.CommandHere(ctx, "cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(wanted.String())
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() {
		cancel()
		_ = cmd.Wait() // a blob that git did not give in full is noted in its file
	}()
	blobs := bufio.NewReader(out)
	for _, v := range versions {
		if err := v.read(r, blobs); err != nil {
			return err
		}
	}
	return r.flush()
}

// read takes "BLOB blob SIZE", the content and a newline from blobs.
func (v version) read(r *reader, blobs *bufio.Reader) error {
	err := r.readName(v.file)
	if err != nil || !v.hasContent() {
		return err
	}
	header, _ := blobs.ReadString('\n')
	content := &io.LimitedReader{R: blobs}
	_, gitErr := fmt.Sscanf(header, v.blob+" blob %d\n", &content.N)
	if gitErr == nil {
		err = r.readContent(v.file, content)
		_, gitErr = blobs.ReadByte()
	}
	if gitErr != nil {
		v.err = errors.New("git does not give its staged content")
	}
	return err
}
