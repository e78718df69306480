package hub

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// maxLog is the size at which a hub's log file starts again.
const maxLog = 10 << 20

// LogFile returns where a hub that runs in the background logs.
func LogFile(home string) string { return filepath.Join(home, DataDir, "hub.log") }

// A TrimmedLog writes to Out. If that is the file at Path, it keeps it under about 10 MiB, and
// the part before in Path.1. It copies and truncates, since the file is the process's standard error.
type TrimmedLog struct {
	Out  io.Writer
	Path string

	untilCheck int // bytes
}

// Write is not safe for concurrent use; a slog handler calls it for one whole line at a time.
func (l *TrimmedLog) Write(line []byte) (int, error) {
	l.untilCheck -= len(line)
	if l.untilCheck < 0 {
		l.untilCheck = 64 << 10
		_ = l.trim() // a log that cannot be trimmed is still written
	}
	return l.Out.Write(line)
}

func (l *TrimmedLog) trim() error {
	log, err := os.Open(l.Path)
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil || info.Size() < maxLog {
		return err
	}
	older, err := os.OpenFile(l.Path+".1", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(older, log)
	if err := errors.Join(err, older.Close()); err != nil {
		return err
	}
	return os.Truncate(l.Path, 0)
}
