package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ledger-mcp/internal/filelock"
)

// The index learns that a folder has changed from its stamp, which is its time of
// modification. A recent time proves nothing, since a second change in the same tick of
// the clock would leave it as it is. So whoever has accounted for a folder's files dates
// the folder a few seconds back: then any later change, by any program, alters the stamp.
//
// Save logs the stamps before and after each file that it adds. The index follows
// that log from the stamp that it knows, and lists the folder only if the log breaks off.
const (
	// unsettled is the stamp of a folder that has to be listed, and equals no other.
	unsettled int64 = 0
	absent    int64 = -1

	// coarsestTick is that of FAT.
	coarsestTick = 2 * time.Second
	maxWriteLog  = 64 << 10
)

func (l Ledger) indexDir() string { return filepath.Join(l.Store, "index") }
func (l Ledger) writeLog() string { return filepath.Join(l.indexDir(), "writes") }

// chtimes is replaced by a test of file systems that round.
var chtimes = os.Chtimes

func stampOf(dir string) int64 {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent
	case err != nil, time.Since(info.ModTime()) <= coarsestTick:
		return unsettled
	}
	return info.ModTime().UnixNano() ^ int64(info.Mode()) // a folder may become unreadable
}

// backdate gives a folder a new stamp, if the folder can be written and its times are exact enough.
// It tries that on the index's folder first. Where times are rounded, setting the folder's own
// would keep it from settling, and would wake its watchers to read the index again without end.
func (l Ledger) backdate(dir string) (stamp int64) {
	past := time.Now().Add(-coarsestTick - time.Second).Truncate(time.Microsecond)
	for _, dir := range []string{l.indexDir(), dir} {
		if chtimes(dir, time.Time{}, past) != nil {
			return unsettled
		}
		info, err := os.Stat(dir)
		if err != nil || !info.ModTime().Equal(past) {
			_ = chtimes(dir, time.Time{}, time.Now()) // a rounded time could be one that it had before
			return unsettled
		}
		stamp = past.UnixNano() ^ int64(info.Mode())
	}
	return stamp
}

// lockStamps keeps a folder's stamp and the log in step. It returns nil if there is no index, or the wait is long.
func (l Ledger) lockStamps() *filelock.Lock {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	lock, err := filelock.Acquire(ctx, filepath.Join(l.indexDir(), "lock"))
	if err != nil {
		return nil
	}
	return lock
}

// logged runs add, which makes a file of the store appear, and logs that for the index.
// A failure to log costs the next reader one listing of the folder.
func (l Ledger) logged(file string, add func() error) error {
	lock := l.lockStamps()
	defer lock.Release()
	folder, name := filepath.Split(filepath.FromSlash(file))
	dir := filepath.Join(l.Store, folder)
	before := stampOf(dir)
	if err := add(); err != nil || lock == nil || before == unsettled {
		return err
	}
	line := fmt.Appendf(nil, "%s %d %d %s\n", filepath.Clean(folder), before, l.backdate(dir), name)
	if info, err := os.Stat(l.writeLog()); err == nil && info.Size() > maxWriteLog {
		text, _ := os.ReadFile(l.writeLog())
		_ = os.WriteFile(l.writeLog(), text[len(text)/2:], 0o600)
	}
	_ = appendTo(l.writeLog(), line)
	return nil
}

// writesSince returns a folder's stamp, and whether the log has all that
// was added since the stamp known. If not, the caller must list the folder.
func (l Ledger) writesSince(folder string, known int64) (stamp int64, names []string, complete bool) {
	defer l.lockStamps().Release()
	dir := filepath.Join(l.Store, folder)
	if stamp = stampOf(dir); stamp == unsettled {
		return l.backdate(dir), nil, false
	}
	text, _ := os.ReadFile(l.writeLog())
	for known != stamp {
		_, after, found := bytes.Cut(text, fmt.Appendf(nil, "%s %d ", folder, known))
		line, rest, whole := bytes.Cut(after, []byte("\n"))
		next, name, _ := strings.Cut(string(line), " ")
		var err error
		if known, err = strconv.ParseInt(next, 10, 64); !found || !whole || err != nil || !IsNamedLikeEntry(name) || filepath.Base(name) != name {
			return stamp, nil, false
		}
		names, text = append(names, name), rest
	}
	return stamp, names, true
}

// stampOfFile stands for what Lstat tells of a file.
func stampOfFile(info fs.FileInfo, err error) int64 {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent
	case err != nil:
		return unsettled
	}
	return info.ModTime().UnixNano() ^ info.Size()<<32 ^ int64(info.Mode())
}

func appendTo(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
