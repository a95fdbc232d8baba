// Package winacl is Windows' way to say "only this user".
package winacl

import (
	"sync"

	"golang.org/x/sys/windows"
)

// User returns the SID of the user who runs this process.
var User = sync.OnceValues(func() (*windows.SID, error) { return userOf(windows.GetCurrentProcessToken()) })

func userOf(token windows.Token) (*windows.SID, error) {
	user, err := token.GetTokenUser()
	if err != nil {
		return nil, err
	}
	return user.User.Sid.Copy()
}

// SDDL describes an access list that gives the user these rights, with these inheritance flags, and nobody else any.
func SDDL(inheritance, rights string) (string, error) {
	user, err := User()
	if err != nil {
		return "", err
	}
	return "D:P(A;" + inheritance + ";" + rights + ";;;" + user.String() + ")", nil
}

// Descriptor is SDDL, parsed.
func Descriptor(inheritance, rights string) (*windows.SECURITY_DESCRIPTOR, error) {
	sddl, err := SDDL(inheritance, rights)
	if err != nil {
		return nil, err
	}
	return windows.SecurityDescriptorFromString(sddl)
}

// IsUsers reports whether a process is known to run as the user.
func IsUsers(pid uint32) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer token.Close()
	theirs, err := userOf(token)
	ours, ourErr := User()
	return err == nil && ourErr == nil && theirs.Equals(ours)
}
