package shims

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pentect/internal/fault"
	"pentect/internal/safefile"
	"pentect/shellhook/rewrite"
)

// mark ends the line that Pentect adds to a start-up file.
const mark = " # pentect shims"

// madeMark stands in its place in a file that Pentect has made, which goes again if it has nothing else by then.
const madeMark = " # new file" + mark

// startupFile is a file that a shell reads as it starts.
type startupFile struct {
	path, shell string
	// wanted says that the file is made if it is missing and its shell is the user's.
	wanted bool
}

// startupFiles has bash's login files too, since they often put ~/.local/bin first after reading .bashrc.
func startupFiles(home string) []startupFile {
	in := func(name string) string { return filepath.Join(home, name) }
	hasLoginFile := slices.ContainsFunc([]string{in(".bash_profile"), in(".bash_login")}, exists)
	return []startupFile{
		{in(".bashrc"), "bash", true},
		{in(".bash_profile"), "bash", false},
		{in(".bash_login"), "bash", false},
		{in(".profile"), "bash", !hasLoginFile},
		{filepath.Join(cmp.Or(os.Getenv("ZDOTDIR"), home), ".zshrc"), "zsh", true},
		{filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), in(".config")), "fish", "config.fish"), "fish", true},
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// HasStartupFile reports whether AddToPath knows the shell.
func HasStartupFile(shell string) bool {
	return slices.ContainsFunc(startupFiles(""), func(file startupFile) bool { return file.shell == shell })
}

// UsersShell returns the name of the user's shell.
func UsersShell() string {
	if runtime.GOOS == "windows" {
		return "pwsh"
	}
	return filepath.Base(cmp.Or(os.Getenv("SHELL"), "bash"))
}

// PathLine returns the command that puts dir first on a shell's PATH.
func PathLine(shell, dir string) string {
	switch shell {
	case "fish":
		return "set -gx PATH '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(dir) + "' $PATH"
	case "pwsh":
		return "$env:PATH = '" + strings.ReplaceAll(dir+string(os.PathListSeparator), "'", "''") + "' + $env:PATH"
	}
	return "export PATH=" + rewrite.Quote(dir) + `:"$PATH"`
}

// AddToPath makes the line for dir the last one in each start-up file, and returns the files that have it.
// One that cannot be written does not keep it from the others.
func AddToPath(home, dir string) (files []string, err error) {
	if strings.ContainsAny(dir, "\n"+string(os.PathListSeparator)) {
		return nil, fault.New(dir+" cannot be on PATH, because of a character in its name", "set PENTECT_HOME to another folder")
	}
	for _, file := range startupFiles(home) {
		if !exists(file.path) && (!file.wanted || file.shell != UsersShell()) {
			continue
		}
		line := PathLine(file.shell, dir) + mark
		if _, failed := setLine(file.path, line); failed != nil {
			err = errors.Join(err, fault.WithHint(failed, "add this line to the end of "+file.path+" yourself: "+line))
		} else {
			files = append(files, file.path)
		}
	}
	return files, err
}

// RemoveFromPath undoes AddToPath, and returns the files that it changed.
func RemoveFromPath(home string) (files []string, err error) {
	for _, file := range startupFiles(home) {
		changed, failed := setLine(file.path, "")
		if err = errors.Join(err, failed); changed && failed == nil {
			files = append(files, file.path)
		}
	}
	return files, err
}

// setLine takes Pentect's line out of a file, and appends line unless it is empty. No other line changes.
func setLine(path, line string) (changed bool, err error) {
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return false, err
	}
	isOurs := func(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), mark) }
	text := strings.Join(slices.DeleteFunc(strings.SplitAfter(string(before), "\n"), isOurs), "")
	made := err != nil || strings.Contains(string(before), madeMark)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && made && text+line == "" {
		return true, os.Remove(path)
	}
	if line != "" {
		if made {
			line = strings.TrimSuffix(line, mark) + madeMark
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += line + "\n"
	}
	if text == string(before) {
		return false, nil
	}
	return true, replace(path, text)
}

// replace writes through a link, as managers of dotfiles make, and keeps the file's mode.
func replace(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// This makes a missing file, and refuses one that is read-only.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	if err := safefile.Replace(path, []byte(text)); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}
