package cijob

import (
	"os"
	"strconv"
	"time"

	"pentect/internal/proc"
)

const (
	// GitLab's runner creates this file for each job, and removes it when it cleans up.
	gitLabFile    = "GITLAB_ENV"
	gitLabTimeout = "CI_JOB_TIMEOUT"
	// afterScriptTime is how long GitLab lets after_script run past the job's time-out.
	afterScriptTime = 5 * time.Minute
	checkInterval   = 500 * time.Millisecond
)

// Env returns the variables that a detached process needs for OnEnd. None is a secret.
func Env() (env []string) {
	var variables []string
	if onGitHub() {
		variables = []string{trackingID}
	} else if onGitLab() {
		variables = []string{gitLabFile, gitLabTimeout}
	}
	for _, variable := range variables {
		if value := os.Getenv(variable); value != "" {
			env = append(env, variable+"="+value)
		}
	}
	return env
}

// OnEnd arranges for end to be called, perhaps more than once, when the job is over.
func OnEnd(end func()) error {
	if seconds, err := strconv.Atoi(os.Getenv(gitLabTimeout)); err == nil && seconds > 0 {
		time.AfterFunc(time.Duration(seconds)*time.Second+afterScriptTime, end)
	}
	if file, err := os.Open(os.Getenv(gitLabFile)); err == nil {
		go func() {
			awaitRemoval(file)
			end()
		}()
	}
	if os.Getenv(trackingID) == "" {
		return nil
	}
	return startTether(end)
}

// awaitRemoval keeps file open, so that the next job's file cannot pass for it.
func awaitRemoval(file *os.File) {
	defer file.Close()
	for range time.Tick(checkInterval) {
		opened, _ := file.Stat()
		if current, err := os.Stat(file.Name()); err != nil || !os.SameFile(opened, current) {
			return
		}
	}
}

// After a job, GitHub's runner kills each process whose environment has the tracking ID. It
// cannot read a hardened process's environment, so a tether that holds nothing carries the ID.
func startTether(end func()) error {
	tether, err := proc.Helper(proc.DrainCommand)
	if err != nil {
		return err
	}
	tether.Env = append(tether.Env, trackingID+"="+os.Getenv(trackingID))
	if _, err := tether.StdinPipe(); err != nil {
		return err
	}
	if err := tether.Start(); err != nil {
		return err
	}
	go func() {
		_ = tether.Wait()
		end()
	}()
	return nil
}
