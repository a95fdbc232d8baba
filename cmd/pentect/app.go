package main

import (
	"fmt"
	"os"

	"pentect/broker"
	"pentect/broker/mask"
	"pentect/internal/fault"
)

// app is what every command's Run method is given.
type app struct {
	sessionName string
	session     *broker.Session
	client      *broker.Client
}

// Session returns the command's session, with its config.
func (a *app) Session() (session *broker.Session, err error) {
	if a.session == nil {
		if session, err = broker.OpenSession(a.sessionName); err != nil {
			return nil, err
		}
		a.session = session
	}
	return a.session, nil
}

// Client returns a connection to the session's broker, which is started if need be. It closes with the process.
func (a *app) Client() (*broker.Client, error) {
	session, err := a.Session()
	if err == nil && a.client == nil {
		a.client, err = session.Connect()
	}
	return a.client, err
}

// printError masks the message if there is a broker to ask, since it may repeat a value that was given as an argument by mistake.
func (a *app) printError(err error) {
	message := []byte(fault.Message(err))
	if a.client != nil {
		if masked, _, err := a.client.MaskTexts([]mask.Text{{Data: message}}, broker.MaskOptions{StoredOnly: true}); err == nil && masked[0] != nil {
			message = masked[0]
		}
	}
	_, _ = os.Stderr.Write(message)
}

// exitError ends the process with a status of its own, after printing cause if there is one.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint("exit status ", e.status) }

// exit turns the results of running a child into those of a command.
func exit(status int, cause error) error { return exitError{status, cause} }
