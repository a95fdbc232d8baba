package egress

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	trustFolder = "pentect-ca-*"
	// caFile is locked while its proxy runs. wgetrcFile is written last.
	caFile, wgetrcFile = "ca.pem", "wgetrc"
)

// trustFiles make clients trust what they did before, and the proxy's CA. Certificates are no secret, and any user can
// read them, as a command must that changes its user.
type trustFiles struct {
	dir  string
	lock *flock.Flock
	env  []string
}

func writeTrustFiles(user environ, ca []byte) (*trustFiles, error) {
	dir, err := os.MkdirTemp("", trustFolder)
	if err != nil && runtime.GOOS == "linux" {
		dir, err = os.MkdirTemp("/dev/shm", trustFolder) // a read-only container has this
	}
	if err != nil {
		return nil, fmt.Errorf("no temporary folder is writable: %w", err)
	}
	dir, _ = filepath.Abs(dir) // it was just made
	t := &trustFiles{dir: dir, lock: lockOf(dir)}
	if err := t.write(user, ca); err != nil {
		t.remove()
		return nil, err
	}
	return t, nil
}

func lockOf(dir string) *flock.Flock {
	return flock.New(filepath.Join(dir, caFile), flock.SetFlag(os.O_RDONLY))
}

// sweepTrustFiles removes from parent the files of proxies that were killed, also while they wrote or removed them.
func sweepTrustFiles(parent string) {
	names, _ := fs.Glob(os.DirFS(parent), trustFolder)
	for _, name := range names {
		dir := filepath.Join(parent, name)
		if mayBeStarting(dir) {
			continue
		}
		t := trustFiles{dir: dir, lock: lockOf(dir)}
		if isFree, err := t.lock.TryLock(); isFree || errors.Is(err, fs.ErrNotExist) {
			t.remove()
		}
	}
}

// mayBeStarting reports whether dir is new and unfinished, so that its proxy may have yet to take the lock.
func mayBeStarting(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, wgetrcFile)); err == nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()) < time.Minute
}

func (t *trustFiles) write(user environ, ca []byte) error {
	onlyCA := filepath.Join(t.dir, caFile)
	if err := errors.Join(writeBundle(onlyCA, ca, nil), os.Chmod(t.dir, 0o711)); err != nil {
		return err
	}
	_, _ = t.lock.TryRLock() // where there are no locks, nothing is swept
	// Variables with the same paths share a bundle.
	bundles := map[string]string{fmt.Sprintf("%q", []string{}): onlyCA}
	for _, variable := range trustVariables(user) {
		key := fmt.Sprintf("%q", variable.paths)
		if bundles[key] == "" {
			bundles[key] = filepath.Join(t.dir, fmt.Sprintf("bundle%d.pem", len(bundles)))
			if err := writeBundle(bundles[key], ca, variable.paths); err != nil {
				return err
			}
		}
		t.env = append(t.env, variable.name+"="+bundles[key])
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		// Go reads SSL_CERT_FILE there from 1.27 on, and needs this for a program whose go.mod is older.
		t.env = append(t.env, "GODEBUG="+strings.TrimSuffix("x509sslcertoverrideplatform=1,"+user.get("GODEBUG"), ","))
	}
	// wget reads no trust variable. The user's own ~/.wgetrc, which may hold passwords, is read after this file.
	wgetrc := filepath.Join(t.dir, wgetrcFile)
	t.env = append(t.env, "SYSTEM_WGETRC="+wgetrc)
	settings, _ := os.ReadFile(cmp.Or(user.get("SYSTEM_WGETRC"), "/etc/wgetrc")) // often there is none
	return os.WriteFile(wgetrc, fmt.Appendf(settings, "\nca_certificate = %s\n", environ(t.env).get("SSL_CERT_FILE")), 0o600)
}

func (t *trustFiles) remove() {
	t.lock.Close()
	_ = os.RemoveAll(t.dir) // the next sweep tries again
}

func writeBundle(name string, ca []byte, paths []string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(ca)
	for _, path := range paths {
		switch {
		case err != nil:
		case path == systemCAs:
			err = copySystemRoots(file)
		default:
			_, err = file.Write(certificatesAt(path))
		}
	}
	return errors.Join(err, file.Close())
}
