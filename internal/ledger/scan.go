package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/paste"
)

// scan verifies the files of folders. If wanted is not nil, it leaves out those whose content that refuses.
func (l Ledger) scan(folders []folder, mayBeAbsent bool, wanted func([]byte) bool) []Row {
	var rows []Row
	for _, f := range folders {
		files, err := os.ReadDir(f.dir)
		if err != nil && (!mayBeAbsent || !errors.Is(err, fs.ErrNotExist)) {
			rows = append(rows, f.unreadable(err))
		}
		rows = slices.Grow(rows, len(files))
		for _, file := range files {
			if IsJSON(file.Name()) {
				rows = append(rows, f.row(file.Name(), file.Type()))
			}
		}
	}
	return l.verify(rows, wanted)
}

// A folder holds entries, or else records.
type folder struct {
	dir     string
	records bool
}

func entryFolders(dirs []string) []folder {
	folders := make([]folder, len(dirs))
	for i, dir := range dirs {
		folders[i] = folder{dir: dir}
	}
	return folders
}

// withRecords returns some folders of entries, and after them the folder of records beside each.
func withRecords(dirs []string) []folder {
	folders := entryFolders(dirs)
	for _, dir := range dirs {
		folders = append(folders, folder{RecordsBeside(dir), true})
	}
	return folders
}

// row returns the row of a file that is yet to be read.
func (f folder) row(name string, mode fs.FileMode) Row {
	row := Row{File: name, Dirs: []string{f.dir}, Record: f.records}
	row.Signer.Status = kernel.Unsigned
	if !mode.IsRegular() {
		row.Failure = &kernel.Failure{Name: "file", Code: NotRegular, Detail: "it is a link, a folder or a device, not a regular file"}
	}
	return row
}

// unreadable returns the row of a folder that cannot be listed.
func (f folder) unreadable(err error) Row {
	row := f.row(f.dir, 0)
	row.Failure = &kernel.Failure{Name: "dir", Code: DirUnreadable, Detail: err.Error()}
	return row
}

// inListingOrder orders rows as a scan of the inbox does: the project's own first.
func inListingOrder(a, b Row) int {
	return cmp.Or(strings.Compare(a.Dirs[0], b.Dirs[0]), strings.Compare(a.File, b.File))
}

// verify fills in the rows that have not failed already.
func (l Ledger) verify(rows []Row, wanted func([]byte) bool) []Row {
	trust := l.Judge()
	inParallel(len(rows), func(i int, buffer *bytes.Buffer) {
		row := &rows[i]
		if row.Failure == nil {
			row.Failure = readInto(buffer, row.Dirs[0]+string(os.PathSeparator)+row.File)
		}
		if row.Failure == nil && (wanted == nil || wanted(buffer.Bytes())) {
			row.Report = trust.Judge(l.Cache.Inspect(buffer.Bytes(), row.Record))
		}
	})
	return slices.DeleteFunc(rows, func(r Row) bool { return r.Failure == nil && !r.OK() })
}

// inParallel calls work for each number below n, on all processors. Each of those reads files into one buffer.
func inParallel(n int, work func(i int, buffer *bytes.Buffer)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n) {
		workers.Go(func() {
			var buffer bytes.Buffer
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i, &buffer)
			}
		})
	}
	workers.Wait()
}

// readInto reads one byte past the limit at most, which is enough for the kernel to refuse it.
func readInto(buffer *bytes.Buffer, path string) *kernel.Failure {
	buffer.Reset()
	// Setting up an os.File costs more than reading a small file does.
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		defer syscall.Close(fd)
	}
	for n := 1; err == nil && n > 0 && buffer.Len() <= paste.MaxBytes; {
		if buffer.Available() == 0 {
			buffer.Grow(roomFor(path, buffer.Len()))
		}
		space := buffer.AvailableBuffer()
		if n, err = syscall.Read(fd, space[:min(cap(space), paste.MaxBytes+1-buffer.Len())]); err == nil {
			buffer.Write(space[:n])
		} else if errors.Is(err, syscall.EINTR) {
			n, err = 1, nil
		}
	}
	if err != nil {
		return &kernel.Failure{Name: "file", Code: Unreadable, Detail: path + ": " + err.Error()}
	}
	return nil
}

// roomFor says how much more of a file to make room for. Doubling up to a large entry would take thrice its size.
func roomFor(path string, read int) int {
	const usual = 16 << 10
	if read > 0 {
		if info, err := os.Stat(path); err == nil {
			return max(usual, int(min(info.Size(), paste.MaxBytes))+1-read)
		}
	}
	return usual
}
