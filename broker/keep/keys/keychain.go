package keys

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"pentect/broker/keep"
	"pentect/internal/fault"
)

const (
	keychainService = "pentect"
	// keychainTimeout leaves a person the time to answer the keychain's own dialog.
	keychainTimeout = time.Minute
)

// account is different for each key, so that a new key never overwrites one that is still in use.
func account(keyID string) string { return "store-" + keyID }

func fromKeychain(keyID string) ([]keep.Key, error) {
	text, err := inKeychain(func() (string, error) { return keyring.Get(keychainService, account(keyID)) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil, fault.New(fmt.Sprintf("the keychain has no item %s of the service %s", account(keyID), keychainService),
			"restore the keychain, or see docs/reference/store.md on a lost key; the store is left as it is")
	}
	if err != nil {
		return nil, fault.WithHint(err, "the store's key is in the keychain: unlock that, or run `pentect store unlock` "+
			"in this project from your desktop session")
	}
	keys, err := keep.ParseKeys([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("cannot use the keychain's item %s: %w", account(keyID), err)
	}
	return keys, nil
}

// toKeychain reads the key back, since a dismissed dialog and macOS's `security` can fail without saying so.
func toKeychain(key keep.Key) error {
	text := strings.TrimSpace(string(key.Text()))
	stored, err := inKeychain(func() (string, error) {
		if err := keyring.Set(keychainService, account(key.ID()), text); err != nil {
			return "", err
		}
		return keyring.Get(keychainService, account(key.ID()))
	})
	if err == nil && stored != text {
		return errors.New("the keychain did not take the key")
	}
	return err
}

func inKeychain(call func() (string, error)) (string, error) {
	if !mayHaveKeychain() {
		return "", errors.New("there is no keychain here")
	}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("the keychain cannot be used (%w)", err)
		}
		return text, nil
	case <-time.After(keychainTimeout):
		return "", errors.New("the keychain did not answer within a minute")
	}
}

// mayHaveKeychain goes by the environment. Left to itself, the D-Bus library would find the desktop's bus
// from a process that was cut off from it on purpose, or start a bus that nobody ends.
func mayHaveKeychain() bool {
	if runtime.GOOS != "linux" {
		return true
	}
	if address := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); address != "" {
		return address != "autolaunch:"
	}
	dir := "/run/user/" + strconv.Itoa(os.Getuid())
	if os.Getenv("XDG_RUNTIME_DIR") != dir {
		return false
	}
	_, err := os.Stat(dir + "/bus")
	return err == nil
}
