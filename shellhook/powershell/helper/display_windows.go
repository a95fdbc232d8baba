package helper

// On Windows PowerShell writes to the console itself, so the engine masks objects instead.
type display struct{}

func (*Server) show() ([][]byte, error) { return nil, errMalformed }
func (*display) drain() error           { return errMalformed }
func (*display) opened()                {}
func (*display) wait()                  {}
