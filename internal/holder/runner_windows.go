package holder

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"
)

func init() {
	if len(os.Args) != 1 || os.Args[0] != Name {
		return
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // a command may send Ctrl-C to the console that they share
	// The parent sends the request only once this process is in the job, so no command can start outside it.
	var request Request
	if readFrame(os.Stdin, new([]byte), &request) == nil {
		if err := run(&request.Start); err != nil {
			reply(failed(0, err))
		}
	}
	windows.Exit(0)
}

// reply uses a pipe that the command never has, since a command can imitate any status or message.
func reply(r *Reply) { _, _ = os.Stdout.Write(frame(nil, r)) }

func run(start *Start) error {
	if page := uint32(start.CodePage); page != 0 {
		if err := errors.Join(windows.SetConsoleCP(page), windows.SetConsoleOutputCP(page)); err != nil {
			return failure("set the console's code page", err)
		}
	}
	// With no console flag, the command shares this process's hidden one.
	attributes := &syscall.ProcAttr{Dir: start.Dir, Env: start.Env, Sys: &syscall.SysProcAttr{CmdLine: start.Args[1]}}
	if len(start.SIDs) > 0 {
		token, err := restrictedToken(start.SIDs)
		if err != nil {
			return failure("make a restricted token", err)
		}
		attributes.Sys.Token = syscall.Token(token)
	}
	for _, handle := range start.Handles {
		attributes.Files = append(attributes.Files, uintptr(handle))
	}
	if start.Bounds != 0 {
		attributes.Sys.CreationFlags = windows.CREATE_SUSPENDED
	}
	pid, process, err := syscall.StartProcess(start.Args[0], nil, attributes)
	for _, cause := range []error{windows.ERROR_FILE_NOT_FOUND, windows.ERROR_PATH_NOT_FOUND, windows.ERROR_BAD_EXE_FORMAT} {
		if errors.Is(err, cause) {
			return blame(FaultProgram, start.Args[0], err)
		}
	}
	if err != nil {
		return failure("start "+start.Args[0], err)
	}
	if start.Bounds != 0 {
		if err := bind(windows.Handle(start.Bounds), windows.Handle(process)); err != nil {
			return failure("apply the limits", err) // the outer job ends the command, which never ran
		}
	}
	for _, handle := range start.Handles {
		_ = windows.CloseHandle(windows.Handle(handle))
	}
	reply(&Reply{Event: Started, Number: pid})

	var code uint32
	_, err = windows.WaitForSingleObject(windows.Handle(process), windows.INFINITE)
	if err = errors.Join(err, windows.GetExitCodeProcess(windows.Handle(process), &code)); err != nil {
		return failure("wait for the command", err)
	}
	reply(&Reply{Event: Exited, Number: int(code)})
	return nil
}
