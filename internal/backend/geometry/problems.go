package geometry

import "github.com/wavelift/wavelift/internal/compiler/ir"

// What may be wrong with an NGG program's GS_ALLOC_REQ once its group has ended.
var (
	NoAllocReq        = ir.Problem{Hang: true, What: "a group of an NGG program ended without sending GS_ALLOC_REQ"}
	SecondAllocReq    = ir.Problem{Hang: true, What: "a group of an NGG program sent GS_ALLOC_REQ more than once"}
	UnallocatedVertex = ir.Problem{Fault: true, What: "a primitive has vertex %d, which GS_ALLOC_REQ did not ask for"}
)

// TooManyMessages is for a lane that sends more than a back end keeps of Batch.Messages.
var TooManyMessages = ir.Problem{What: "a geometry program that sends more than %d messages from a lane is not supported"}
