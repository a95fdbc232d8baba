package plugin

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"pentect/internal/fault"
	"pentect/internal/safefile"
)

const approvalsVersion = 1

// Approval lets exactly one manifest and module run.
type Approval struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
	Hashes
	// Optional plugins are skipped when they fail. Others stop the operation.
	Optional bool `json:"optional"`
}

// approvalsFile is the stored format, as JSON.
type approvalsFile struct {
	Version int        `json:"version"`
	Plugins []Approval `json:"plugins"`
}

func approvalsPath(stateDir string) string { return filepath.Join(stateDir, "plugins.json") }

// MayBeApproved is false if no plugin was ever approved, and does not read the approvals.
func MayBeApproved(stateDir string) bool {
	_, err := os.Stat(approvalsPath(stateDir))
	return !errors.Is(err, os.ErrNotExist)
}

// Approvals returns those in the user's state folder.
func Approvals(stateDir string) ([]Approval, error) {
	text, err := os.ReadFile(approvalsPath(stateDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var stored approvalsFile
	if json.Unmarshal(text, &stored) != nil || stored.Version != approvalsVersion {
		return nil, fault.New(approvalsPath(stateDir)+" is damaged, or from a newer version of Pentect", "delete it, and add your plugins again")
	}
	return stored.Plugins, nil
}

// Approve records an approval, in place of any for the same name or folder.
func Approve(stateDir string, approval Approval) error {
	return update(stateDir, func(all []Approval) ([]Approval, error) {
		others := slices.DeleteFunc(all, func(a Approval) bool { return a.Name == approval.Name || a.Dir == approval.Dir })
		return append(others, approval), nil
	})
}

// Revoke removes the approval of a name.
func Revoke(stateDir, name string) error {
	return update(stateDir, func(all []Approval) ([]Approval, error) {
		at := slices.IndexFunc(all, func(a Approval) bool { return a.Name == name })
		if at < 0 {
			return nil, fault.New("no plugin has that name", "`pentect plugins list` shows them")
		}
		return slices.Delete(all, at, at+1), nil
	})
}

func update(stateDir string, change func([]Approval) ([]Approval, error)) error {
	if err := safefile.MakeDir(stateDir); err != nil {
		return err
	}
	lock := flock.New(approvalsPath(stateDir) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	approvals, err := Approvals(stateDir)
	if err == nil {
		approvals, err = change(approvals)
	}
	if err != nil {
		return err
	}
	text, err := json.Marshal(approvalsFile{approvalsVersion, approvals})
	if err != nil {
		return err
	}
	return safefile.Replace(approvalsPath(stateDir), append(text, '\n'))
}

// ErrChanged is a plugin whose files are not those that were approved.
var ErrChanged = errors.New("its files have changed since it was approved")

// Read reads the approved plugin. With ErrChanged it still returns the folder.
func (a Approval) Read() (*Folder, error) {
	f, err := Read(a.Dir)
	if err == nil && f.Hashes != a.Hashes {
		err = ErrChanged
	}
	return f, err
}
