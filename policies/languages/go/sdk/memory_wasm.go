package policy

// Values in memory, laid out as the component model's canonical ABI says.

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unsafe"
)

// The host holds addresses where the collector cannot see them.
var allocated [][]uint64

func allocate(size uint32) uint32 {
	block := make([]uint64, size/8+1)
	allocated = append(allocated, block)
	return uint32(uintptr(unsafe.Pointer(&block[0])))
}

func bytesAt(address, size uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

func putWords(words ...uint32) uint32 {
	size := uint32(4 * len(words))
	address := allocate(size)
	for index, word := range words {
		binary.LittleEndian.PutUint32(bytesAt(address, size)[4*index:], word)
	}
	return address
}

func putText(text string) (address, size uint32) {
	text = strings.ToValidUTF8(text, "?")
	size = uint32(len(text))
	address = allocate(size)
	copy(bytesAt(address, size), text)
	return address, size
}

func putTexts(texts []string) (address, count uint32) {
	var words []uint32
	for _, text := range texts {
		address, size := putText(text)
		words = append(words, address, size)
	}
	return putWords(words...), uint32(len(texts))
}

// A reader takes one value after another. Go evaluates the calls in a struct literal in order.
type reader struct{ address uint32 }

func (r *reader) align(size uint32) { r.address = (r.address + size - 1) / size * size }

func (r *reader) take(size uint32) []byte {
	r.align(size)
	r.address += size
	return bytesAt(r.address-size, size)
}

func (r *reader) tag() byte     { return r.take(1)[0] }
func (r *reader) flag() bool    { return r.tag() != 0 }
func (r *reader) word() uint32  { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *reader) number() int64 { return int64(binary.LittleEndian.Uint64(r.take(8))) }
func (r *reader) text() string  { return string(bytesAt(r.word(), r.word())) }

// An option has the alignment of its value, and keeps room for it even when there is none.
func option[T any](r *reader, alignment, size uint32, read func(*reader) T) *T {
	r.align(alignment)
	isPresent := r.flag()
	r.align(alignment)
	if !isPresent {
		r.address += size
		return nil
	}
	return new(read(r))
}

func (r *reader) optionalNumber() *int64 { return option(r, 8, 8, (*reader).number) }

func (r *reader) optionalText() string {
	if text := option(r, 4, 8, (*reader).text); text != nil {
		return *text
	}
	return ""
}

func list[T any](r *reader, read func(*reader) T) []T {
	inner := reader{r.word()}
	items := make([]T, r.word())
	for index := range items {
		items[index] = read(&inner)
	}
	return items
}

func (r *reader) pairs() map[string]string {
	pairs := map[string]string{}
	for _, pair := range list(r, func(r *reader) [2]string { return [2]string{r.text(), r.text()} }) {
		pairs[pair[0]] = pair[1]
	}
	return pairs
}

func (r *reader) snapshot() Snapshot {
	return Snapshot{Now: r.number(), Cluster: r.cluster(), Members: list(r, (*reader).member), Facts: r.pairs()}
}

func (r *reader) cluster() Cluster {
	return Cluster{
		Namespace:           r.text(),
		Name:                r.text(),
		UID:                 r.text(),
		Incarnation:         r.text(),
		Labels:              r.pairs(),
		Annotations:         r.pairs(),
		Replicas:            int(r.word()),
		Version:             r.text(),
		Formed:              r.flag(),
		AvailableSince:      r.optionalNumber(),
		MembershipConfirmed: r.flag(),
		RoomForSpare:        r.flag(),
		DisruptionsLeft:     int(r.word()),
		CompactedRevision:   r.optionalNumber(),
	}
}

func (r *reader) member() Member {
	r.align(8)
	return Member{
		Name:        r.text(),
		ID:          hexadecimal(r.optionalNumber()),
		Created:     r.number(),
		Labels:      r.pairs(),
		Annotations: r.pairs(),
		Role:        []Role{Pending, Learner, Voter, Removed}[r.tag()],
		Ownership:   []Ownership{Owned, Disowned, Foreign}[r.tag()],
		Leader:      r.flag(),
		Health:      []Health{Healthy, Unhealthy, Unknown}[r.tag()],
		HealthSince: r.number(),
		Problem:     r.optionalText(),
		Outdated:    r.flag(),
		Replace:     r.optionalText(),
		OnTrial:     r.flag(),
		Restartable: r.flag(),
		Node:        r.optionalText(),
		Zone:        r.optionalText(),
		Version:     r.optionalText(),
		RaftLag:     r.optionalNumber(),
		Revision:    r.optionalNumber(),
		DBSize:      r.optionalNumber(),
		DBSizeInUse: r.optionalNumber(),
		DBQuota:     r.optionalNumber(),
		Compacted:   r.flag(),
		Alarms:      list(r, (*reader).text),
	}
}

func hexadecimal(id *int64) string {
	if id == nil {
		return ""
	}
	return fmt.Sprintf("%016x", uint64(*id))
}

func (r *reader) reference() Reference { return Reference{r.text(), r.text(), r.text()} }

func (r *reader) claim() Claim {
	return Claim{r.reference(), Candidate{
		Kind:        r.text(),
		Name:        r.text(),
		Labels:      r.pairs(),
		Owner:       option(r, 4, 24, (*reader).reference),
		OwnerExists: r.flag(),
		Incarnation: r.optionalText(),
		Member:      r.optionalText(),
		FromSource:  r.flag(),
	}}
}

func (r *reader) field() Field { return Field{r.text(), r.optionalText(), r.optionalText()} }

func (r *reader) change() Change {
	return Change{r.text(), r.text(), r.optionalText(), r.text(), r.optionalText(), list(r, (*reader).field)}
}
