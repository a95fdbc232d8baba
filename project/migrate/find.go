package migrate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/broker/store"
	"pentect/internal/dotenv"
	"pentect/internal/git"
	"pentect/internal/textfile"
	"pentect/project/manifest"
)

// source is a dotenv file, or an example of one.
type source struct {
	// target is path with its links followed.
	path, target string
	profile      string
	// local is set for .env.local and its kin, which are one person's own.
	local   bool
	example bool

	sum         [sha256.Size]byte
	file        *dotenv.File
	assignments []dotenv.Written
	comments    []comment
	commentsOf  map[string][]comment
}

// folder is one that gets a manifest. Its sources are in the order in which they override each other.
type folder struct {
	dir     string
	sources []*source
	record  record
}

// otherFolders hold other people's code, or files that tests read as they are.
var otherFolders = []string{"node_modules", "vendor", "venv", "site-packages", "testdata", "fixtures", "__fixtures__"}

// otherEndings make a name such as .env.bak a copy, or another tool's file, and not a profile.
var otherEndings = []string{"bak", "backup", "old", "orig", "save", "copy", "tmp", "local", "defaults", store.DefaultProfile,
	"vault", "keys", "me", "enc", "encrypted", "gpg", "age", "sops", "js", "ts", "json", "yaml", "yml", "sh"}

// findFolders reads the dotenv files at and below top, outer folders first.
func (p *Plan) findFolders(top string) error {
	return filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && dir != top:
			p.note(dir, "cannot be read, so it is left out")
			return fs.SkipDir
		case err != nil || !entry.IsDir():
			return err
		case dir != top && isForeign(dir):
			return fs.SkipDir
		}
		return p.readFolder(dir, dir == top)
	})
}

func isForeign(dir string) bool {
	name := filepath.Base(dir)
	return name[0] == '.' || slices.Contains(otherFolders, name) || git.IsRoot(dir)
}

func isIgnored(path string) bool { return gitAgrees(path, "check-ignore", "--quiet") }
func isTracked(path string) bool {
	return gitAgrees(path, "--literal-pathspecs", "ls-files", "--error-unmatch")
}

func gitAgrees(path string, args ...string) bool {
	root := git.Root(filepath.Dir(path))
	return root != "" && git.Command(context.Background(), root, append(args, "--", path)...).Run() == nil
}

func (p *Plan) readFolder(dir string, isTop bool) error {
	entries, _ := os.ReadDir(dir) // the walk comes to the same error
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !strings.HasPrefix(e.Name(), ".env") })
	if len(entries) > 0 && !isTop && isIgnored(dir) { // such as a build's output
		return fs.SkipDir
	}
	f := &folder{dir: dir}
	for _, entry := range entries {
		s, usual := sourceAt(filepath.Join(dir, entry.Name()))
		switch {
		case entry.Name() == ".envrc":
			p.noteDirenv(s)
		case !usual:
			p.note(s.path, "is not one of the usual files, so it is left as it is")
		case !p.isOwnFile(s):
			p.note(s.path, "is no regular file of this project, so it is left as it is")
		default:
			f.sources = append(f.sources, s)
		}
	}
	if len(f.sources) == 0 {
		return nil
	}
	slices.SortStableFunc(f.sources, func(a, b *source) int { return a.rank() - b.rank() })
	p.folders = append(p.folders, f)
	for _, s := range f.sources {
		if err := s.scan(); err != nil {
			return err
		}
		s.judgeComments()
	}
	return nil
}

// sourceAt tells by its name what a file is: .env[.PROFILE][.local][.example].
func sourceAt(path string) (s *source, usual bool) {
	name := filepath.Base(path)
	s = &source{path: path, example: !store.IsDotenvName(name)}
	if s.example {
		return s, !strings.HasPrefix(filepath.Ext(name), ".sw")
	}
	name, s.local = strings.CutSuffix(name, ".local")
	if name == ".env" {
		return s, true
	}
	s.profile, usual = strings.CutPrefix(name, ".env.")
	_, err := manifest.ParseProfile(s.profile)
	isWord := err == nil && s.profile != "" && !strings.Contains(s.profile, ".")
	return s, usual && isWord && !slices.Contains(otherEndings, strings.ToLower(s.profile))
}

func (s *source) rank() (rank int) {
	if s.profile != "" {
		rank++
	}
	if s.local {
		rank += 2
	}
	return rank
}

// isOwnFile is false for a link out of the project, by which a repository would get another's values.
// It sets the source's target.
func (p *Plan) isOwnFile(s *source) bool {
	target, err := filepath.EvalSymlinks(s.path)
	s.target = target
	if err != nil || !store.Within(target, p.root) {
		return false
	}
	info, err := os.Stat(target)
	return err == nil && info.Mode().IsRegular()
}

func (s *source) isLink() bool { return s.target != s.path }

func (s *source) hasKey(key string) bool {
	return slices.ContainsFunc(s.assignments, func(a dotenv.Written) bool { return a.Key == key })
}

func (s *source) scan() error {
	text, err := textfile.Read(s.path, dotenv.MaxFileSize)
	if err != nil {
		return err
	}
	defer clear(text)
	s.sum = sha256.Sum256(text)
	s.file, err = dotenv.Scan(text, manifest.Printable(s.path))
	s.assignments, _ = s.file.Written()
	if s.example {
		return nil // it may well say KEY=<your key "here">
	}
	return err
}

// isUnchanged reports whether the file still has the text that was read.
func (s *source) isUnchanged() bool {
	text, err := textfile.Read(s.path, dotenv.MaxFileSize)
	defer clear(text)
	return err == nil && sha256.Sum256(text) == s.sum
}

func (p *Plan) noteDirenv(s *source) {
	if !p.isOwnFile(s) {
		return
	}
	text, _ := textfile.Read(s.path, dotenv.MaxFileSize) // it is read only for this note
	defer clear(text)
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("dotenv")) {
			p.note(s.path, "loads a dotenv file into your shell; take that line out, since `pentect run` passes the values")
			return
		}
	}
}

// stack returns the files that a program reads in a profile. .env.local has one person's development keys, so of the
// profiles only that for development gets it, on top of .env.development as in Next.js and Rails.
func (f *folder) stack(profile string) []*source {
	isDevelopment := profile == "development" || profile == "dev"
	return slices.DeleteFunc(slices.Clone(f.sources), func(s *source) bool {
		isCommon := s.profile == "" && (!s.local || isDevelopment)
		return s.example || s.profile != profile && !isCommon
	})
}

// profilesOf returns the default profile, and those of f and of the folders below it, which get its names too.
func (p *Plan) profilesOf(f *folder) []string {
	profiles := []string{""}
	for _, other := range p.folders {
		for _, s := range other.sources {
			if store.Within(other.dir, f.dir) {
				profiles = append(profiles, s.profile)
			}
		}
	}
	slices.Sort(profiles)
	return slices.Compact(profiles)
}
