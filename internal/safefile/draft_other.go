//go:build !linux

package safefile

func newDraft(dir string) (draft, error) { return newVisibleDraft(dir) }
