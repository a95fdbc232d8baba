package scan

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"pentect/broker"
	"pentect/internal/git"
)

// maxReaders bounds the memory that large files take, in this process and in the broker.
const maxReaders = 8

var errNotRegular = errors.New("not a regular file")

// Tree searches files and folders. A path that is named is searched even if it is ignored, and followed if it is a
// link. The error is the broker's: what cannot be read is in the report.
func Tree(client *broker.Client, paths []string, options Options) (Report, error) {
	workingFolder, err := realWorkingFolder()
	if err != nil {
		return Report{}, err
	}
	w := &walk{Options: options, folders: newFolders(client.Session().Warn), seen: map[string]bool{}}
	for _, path := range paths {
		w.named(newFile(path, workingFolder))
	}
	var readers errgroup.Group
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxReaders, len(w.files)) {
		readers.Go(func() error { return readFiles(client, w.files, &taken, options) })
	}
	if err := readers.Wait(); err != nil {
		return Report{}, err
	}
	if options.Uncommitted {
		discountCommitted(w.files, git.Head)
	}
	return newReport(w.files), nil
}

func realWorkingFolder() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}

// walk lists the files to search.
type walk struct {
	Options
	folders *folders
	seen    map[string]bool
	files   []*file
}

func (w *walk) named(f *file) {
	info, err := os.Stat(f.path)
	if err != nil {
		info, err = os.Lstat(f.path) // a link that leads nowhere
	}
	switch {
	case err != nil:
		f.err = err
	case info.IsDir():
		resolved, _ := filepath.EvalSymlinks(f.absolute) // git speaks of a folder by its real path
		f.absolute = cmp.Or(resolved, f.absolute)
		w.folder(f)
		return
	case isSpecial(info.Mode()):
		f.err = errNotRegular
	default:
		f.isLink = info.Mode()&fs.ModeSymlink != 0
	}
	w.add(f)
}

// isSpecial reports a pipe, socket or device, which keeps nothing and may block its reader.
func isSpecial(mode fs.FileMode) bool {
	return mode&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0
}

// folder follows no link below parent.
func (w *walk) folder(parent *file) {
	children, err := os.ReadDir(parent.path)
	parent.err = cmp.Or(err, w.folders.at(parent.absolute).err)
	if parent.err != nil {
		w.add(parent)
	}
	for _, child := range children {
		f := &file{path: filepath.Join(parent.path, child.Name()), absolute: filepath.Join(parent.absolute, child.Name())}
		f.isLink = child.Type()&fs.ModeSymlink != 0
		switch {
		case child.Name() == ".git", isSpecial(child.Type()):
		case !w.Ignored && w.folders.ignores(f.absolute, child.IsDir()):
		case child.IsDir():
			w.folder(f)
		default:
			w.add(f)
		}
	}
}

func (w *walk) add(f *file) {
	if !w.seen[f.absolute] {
		w.seen[f.absolute] = true
		f.accepted = w.folders.accepts(f.absolute)
		w.files = append(w.files, f)
	}
}

// readFiles takes files, as other readers do too, until none is left.
func readFiles(client *broker.Client, files []*file, taken *atomic.Int64, options Options) error {
	connection, err := client.Clone()
	if err != nil {
		return err
	}
	defer connection.Close()
	r := newReader(connection, options.StoredOnly)
	for i := taken.Add(1); i <= int64(len(files)); i = taken.Add(1) {
		if err := files[i-1].read(r); err != nil {
			return err
		}
	}
	return r.flush()
}

func (f *file) read(r *reader) error {
	err := r.readName(f)
	if err != nil || f.err != nil {
		return err
	}
	if f.isLink {
		var target string
		target, f.err = os.Readlink(f.path)
		return r.readContent(f, strings.NewReader(target))
	}
	// The file may have become a pipe since the walk.
	content, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		f.err = err
		return nil
	}
	defer content.Close()
	return r.readContent(f, content)
}
