package filewatch

import (
	"io/fs"
	"os"
	"time"
)

const (
	pollInterval = 200 * time.Millisecond
	// coarsestClock is how long a file system may go on giving writes the same time.
	coarsestClock = 2 * time.Second
	// mostFiles is how many files of a folder are looked at, in case they are written in place. It keeps a poll cheap.
	mostFiles = 64
)

// A stamp sums the times and sizes of a file, or of a folder and its files.
type stamp struct{ times, sizes int64 }

func (s *stamp) add(info fs.FileInfo) {
	s.times += info.ModTime().UnixNano()
	s.sizes += info.Size()
}

func stampOf(path string, info fs.FileInfo) (s stamp) {
	s.add(info)
	if !info.IsDir() {
		return s
	}
	folder, err := os.Open(path)
	if err != nil {
		return s
	}
	defer folder.Close()
	files, _ := folder.ReadDir(mostFiles) // what goes meanwhile changes the folder's own time
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			s.add(info)
		}
	}
	return s
}

// poll looks at path until it is no longer the file that was added. A write just
// after a look may leave the stamp as it was, so each new stamp is reported again once it is old.
func (w *Watcher) poll(path string, added fs.FileInfo, last stamp) {
	ticker, aged := time.NewTicker(pollInterval), time.NewTimer(coarsestClock)
	defer ticker.Stop()
	for {
		select {
		case <-w.done:
			return
		case <-aged.C:
			w.send(Written)
		case <-ticker.C:
		}
		info, err := os.Stat(path)
		if err != nil || !os.SameFile(added, info) {
			w.mu.Lock()
			delete(w.polled, path)
			w.mu.Unlock()
			w.send(Other)
			return
		}
		if now := stampOf(path, info); now != last {
			last = now
			aged.Reset(coarsestClock)
			w.send(Written)
		}
	}
}
