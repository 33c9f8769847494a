package git

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"sync"
)

// maxStored is the largest object that is not compressed. A compressor takes over a millisecond
// to set up its megabyte of tables, and would save a few blocks of the disk at most.
const maxStored = 32 << 10

var compressors sync.Pool

// deflate writes size bytes of content as a zlib stream.
func deflate(w io.Writer, content io.Reader, size int64) error {
	if size <= maxStored {
		return writeStored(w, content, uint16(size))
	}
	compressor, ok := compressors.Get().(*zlib.Writer)
	if !ok {
		compressor, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	defer compressors.Put(compressor)
	buffered := bufio.NewWriterSize(w, 32<<10)
	compressor.Reset(buffered)
	_, err := io.CopyN(compressor, content, size)
	return errors.Join(err, compressor.Close(), buffered.Flush())
}

// writeStored writes zlib's header, one last block that holds the content as it is, and the checksum (RFC 1950 and 1951).
func writeStored(w io.Writer, content io.Reader, size uint16) error {
	stream := append(make([]byte, 0, 7+int(size)+adler32.Size), 0x78, 0x01, 0x01)
	stream = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(stream, size), ^size)
	block := stream[len(stream):][:size]
	if _, err := io.ReadFull(content, block); err != nil {
		return err
	}
	_, err := w.Write(binary.BigEndian.AppendUint32(stream[:len(stream)+len(block)], adler32.Checksum(block)))
	return err
}
