package pm4

import "fmt"

// Opcode says what a packet does.
type Opcode uint8

// The opcodes that drivers send. String knows the names of more.
const (
	NOP                              Opcode = 0x10
	SetBase                          Opcode = 0x11
	ClearState                       Opcode = 0x12
	IndexBufferSize                  Opcode = 0x13
	DispatchDirect                   Opcode = 0x15
	DispatchIndirect                 Opcode = 0x16
	AtomicMem                        Opcode = 0x1e
	SetPredication                   Opcode = 0x20
	RegRMW                           Opcode = 0x21
	CondExec                         Opcode = 0x22
	DrawIndirect                     Opcode = 0x24
	DrawIndexIndirect                Opcode = 0x25
	IndexBase                        Opcode = 0x26
	DrawIndex2                       Opcode = 0x27
	ContextControl                   Opcode = 0x28
	IndexType                        Opcode = 0x2a
	DrawIndirectMulti                Opcode = 0x2c
	DrawIndexAuto                    Opcode = 0x2d
	NumInstances                     Opcode = 0x2f
	DrawIndexMultiAuto               Opcode = 0x30
	StreamOutBufferUpdate            Opcode = 0x34
	DrawIndexOffset2                 Opcode = 0x35
	WriteData                        Opcode = 0x37
	DrawIndexIndirectMulti           Opcode = 0x38
	MemSemaphore                     Opcode = 0x39
	DrawIndexMultiInstanced          Opcode = 0x3a
	WaitRegMem                       Opcode = 0x3c
	IndirectBuffer                   Opcode = 0x3f
	CopyData                         Opcode = 0x40
	PFPSyncME                        Opcode = 0x42
	SurfaceSync                      Opcode = 0x43
	CondWrite                        Opcode = 0x45
	EventWrite                       Opcode = 0x46
	EventWriteEOP                    Opcode = 0x47
	ReleaseMem                       Opcode = 0x49
	PreambleCntl                     Opcode = 0x4a
	DispatchMeshIndirectMulti        Opcode = 0x4c
	DispatchTaskMeshGfx              Opcode = 0x4d
	DMAData                          Opcode = 0x50
	ContextRegRMW                    Opcode = 0x51
	AcquireMem                       Opcode = 0x58
	Rewind                           Opcode = 0x59
	PrimeUTCL2                       Opcode = 0x5d
	LoadUConfigReg                   Opcode = 0x5e
	LoadSHReg                        Opcode = 0x5f
	LoadConfigReg                    Opcode = 0x60
	LoadContextReg                   Opcode = 0x61
	LoadSHRegIndex                   Opcode = 0x63
	LoadUConfigRegIndex              Opcode = 0x64
	SetConfigReg                     Opcode = 0x68
	SetContextReg                    Opcode = 0x69
	SetContextRegIndex               Opcode = 0x6a
	SetSHReg                         Opcode = 0x76
	SetUConfigReg                    Opcode = 0x79
	SetUConfigRegIndex               Opcode = 0x7a
	SwitchBuffer                     Opcode = 0x8b
	GetLODStats                      Opcode = 0x8e
	WaitForWriteConfirm              Opcode = 0x92
	WaitRegMem64                     Opcode = 0x93
	HDPFlush                         Opcode = 0x95
	InvalidateTLBs                   Opcode = 0x98
	SetSHRegIndex                    Opcode = 0x9b
	LoadContextRegIndex              Opcode = 0x9f
	DispatchTaskStateInit            Opcode = 0xa9
	DispatchTaskMeshDirectACE        Opcode = 0xaa
	DispatchTaskMeshIndirectMultiACE Opcode = 0xad
)

// String returns AMD's name for the opcode, or its number.
func (op Opcode) String() string {
	if name := opcodes[op].name; name != "" {
		return name
	}
	return fmt.Sprintf("0x%02x", uint8(op))
}

// Known reports whether the opcode has a name.
func (op Opcode) Known() bool { return opcodes[op].name != "" }

// form describes a body. Its text lists the fields of each dword as
// register.ParseField reads them, with | between dwords. A field that runs on
// into the next dword keeps its bits in place, as an aligned address does. A
// field named after a register holds a value of that register.
type form struct {
	fewest, most int // dwords
	text         string
}

// Pieces that several forms share.
const (
	comparisons = "ALWAYS,LESS,LESS_EQUAL,EQUAL,NOT_EQUAL,GREATER_EQUAL,GREATER"
	function    = "FUNCTION[2:0]=" + comparisons
	event       = "EVENT_TYPE[5:0]=$VGT_EVENT_TYPE EVENT_INDEX[11:8]"
	dataSelect  = "DATA_SEL[31:29]=NONE,32_BITS,64_BITS,GPU_CLOCK,SYSTEM_CLOCK,GDS,7:ADD_32_BITS"
	set         = "REG_OFFSET[15:0] INDEX[31:28]"
	loadRanges  = "ADDRESS[63:2] | | REG_OFFSET[15:0] | NUM_DWORDS[13:0]"
	loadIndexed = "INDEX[1:0]=ADDRESS,OFFSET,INDIRECT ADDRESS[63:2] | | REG_OFFSET[15:0] DATA_FORMAT[31]=VALUES,PAIRS | NUM_DWORDS[13:0]"
	wait        = function + " MEM_SPACE[5:4]=REGISTER,MEMORY OPERATION[7:6]=WAIT,WRITE_WAIT_WRITE,CONDITIONAL,PREEMPTABLE" +
		" ENGINE_SEL[9:8] CACHE_POLICY[26:25] | ADDRESS[63:0] |"
	multiDraw = "DRAW_INDEX_LOC[15:0] USE_VGPRS[27] START_INDX_ENABLE[28] COUNT_INDIRECT_ENABLE[30] DRAW_INDEX_ENABLE[31]" +
		" | COUNT | COUNT_ADDRESS[63:2] | | STRIDE | VGT_DRAW_INITIATOR"
)

// Where an opcode has two forms, the body's length tells them apart.
var opcodes = [256]struct {
	name  string
	forms []form
}{
	NOP:             {"NOP", []form{{0, maxBody, ""}}},
	SetBase:         {"SET_BASE", []form{{3, 3, "BASE_INDEX[3:0]=1:INDIRECT_ARGUMENTS,4:REGISTER_TABLE,INDIRECT_DATA | ADDRESS[63:2]"}}},
	ClearState:      {"CLEAR_STATE", []form{{1, 1, "CMD[3:0]=CLEAR,PUSH,POP,PUSH_AND_CLEAR"}}},
	IndexBufferSize: {"INDEX_BUFFER_SIZE", []form{{1, 1, "INDEX_COUNT"}}},
	DispatchDirect:  {"DISPATCH_DIRECT", []form{{4, 4, "DIM_X | DIM_Y | DIM_Z | COMPUTE_DISPATCH_INITIATOR"}}},
	DispatchIndirect: {"DISPATCH_INDIRECT", []form{
		{2, 2, "DATA_OFFSET | COMPUTE_DISPATCH_INITIATOR"},
		{3, 3, "ADDRESS[63:0] | | COMPUTE_DISPATCH_INITIATOR"},
	}},
	AtomicMem: {"ATOMIC_MEM", []form{{8, 8, "ATOMIC[6:0] COMMAND[11:8]=SINGLE_PASS,LOOP,WAIT_FOR_CONFIRM,SEND_AND_CONTINUE CACHE_POLICY[26:25]" +
		" ENGINE_SEL[31:30] | ADDRESS[63:0] | | SRC_DATA[63:0] | | CMP_DATA[63:0] | | LOOP_INTERVAL[12:0]"}}},
	SetPredication: {"SET_PREDICATION", []form{{3, 3, "PRED_BOOL[8]=RUN_IF_ZERO,RUN_IF_NOT_ZERO HINT[12] PRED_OP[18:16]=CLEAR,ZPASS,PRIMCOUNT,BOOL64,BOOL32" +
		" CONTINUE[31] | ADDRESS[63:2]"}}},
	RegRMW:       {"REG_RMW", []form{{3, 3, "REGISTER[17:0] SHADOW_BASE_SEL[25:24] OR_MASK_SRC[30] AND_MASK_SRC[31] | AND_MASK | OR_MASK"}}},
	CondExec:     {"COND_EXEC", []form{{4, 4, "ADDRESS[63:2] | | CACHE_POLICY[26:25] | EXEC_COUNT[13:0]"}}},
	DrawIndirect: {"DRAW_INDIRECT", []form{{4, 4, "DATA_OFFSET | START_VTX_LOC[15:0] | START_INST_LOC[15:0] | VGT_DRAW_INITIATOR"}}},
	DrawIndexIndirect: {"DRAW_INDEX_INDIRECT", []form{{4, 4, "DATA_OFFSET | BASE_VTX_LOC[15:0] START_INDX_LOC[31:16] | START_INST_LOC[15:0] START_INDX_ENABLE[28] |" +
		" VGT_DRAW_INITIATOR"}}},
	IndexBase:  {"INDEX_BASE", []form{{2, 2, "ADDRESS[63:0]"}}},
	DrawIndex2: {"DRAW_INDEX_2", []form{{5, 5, "MAX_SIZE | ADDRESS[63:0] | | INDEX_COUNT | VGT_DRAW_INITIATOR"}}},
	ContextControl: {"CONTEXT_CONTROL", []form{{2, 2, "LOAD_CONFIG[0] LOAD_CONTEXT[1] LOAD_UCONFIG[15] LOAD_GFX_SH[16] LOAD_CS_SH[24] LOAD_CE_RAM[28]" +
		" UPDATE_LOAD_ENABLES[31] | SHADOW_CONFIG[0] SHADOW_CONTEXT[1] SHADOW_UCONFIG[15] SHADOW_GFX_SH[16]" +
		" SHADOW_CS_SH[24] UPDATE_SHADOW_ENABLES[31]"}}},
	IndexType:         {"INDEX_TYPE", []form{{1, 1, "VGT_INDEX_TYPE"}}},
	DrawIndirectMulti: {"DRAW_INDIRECT_MULTI", []form{{9, 9, "DATA_OFFSET | START_VTX_LOC[15:0] | START_INST_LOC[15:0] | " + multiDraw}}},
	DrawIndexAuto:     {"DRAW_INDEX_AUTO", []form{{2, 2, "INDEX_COUNT | VGT_DRAW_INITIATOR"}}},
	NumInstances:      {"NUM_INSTANCES", []form{{1, 1, "VGT_NUM_INSTANCES"}}},
	DrawIndexMultiAuto: {"DRAW_INDEX_MULTI_AUTO", []form{{3, 3, "PRIM_COUNT | VGT_DRAW_INITIATOR | INDEX_OFFSET[15:0] PRIM_TYPE[20:16]=$VGT_DI_PRIM_TYPE" +
		" INDEX_COUNT[31:21]"}}},
	StreamOutBufferUpdate: {"STRMOUT_BUFFER_UPDATE", []form{{5, 5, "UPDATE_MEMORY[0] SOURCE_SELECT[2:1]=PACKET,FILLED_SIZE,MEMORY,NONE DATA_TYPE[7]=DWORDS,BYTES" +
		" BUFFER_SELECT[9:8] | DST_ADDRESS[63:0] | | OFFSET_OR_ADDRESS[63:0]"}}},
	DrawIndexOffset2: {"DRAW_INDEX_OFFSET_2", []form{{4, 4, "MAX_SIZE | INDEX_OFFSET | INDEX_COUNT | VGT_DRAW_INITIATOR"}}},
	WriteData: {"WRITE_DATA", []form{{3, maxBody, "DST_SEL[11:8]=REGISTER,MEMORY_SYNC,TC_L2,GDS,5:MEMORY NO_INCREMENT[16] WR_CONFIRM[20] CACHE_POLICY[26:25]" +
		" ENGINE_SEL[31:30] | DST_ADDRESS[63:0]"}}},
	DrawIndexIndirectMulti:  {"DRAW_INDEX_INDIRECT_MULTI", []form{{9, 9, "DATA_OFFSET | BASE_VTX_LOC[15:0] START_INDX_LOC[31:16] | START_INST_LOC[15:0] | " + multiDraw}}},
	MemSemaphore:            {"MEM_SEMAPHORE", []form{{3, 3, "ADDRESS[63:3] | | USE_MAILBOX[16] SIGNAL_TYPE[20] SEM_SEL[31:29]=6:SIGNAL,WAIT"}}},
	DrawIndexMultiInstanced: {"DRAW_INDEX_MULTI_INSTANCED", []form{{8, 8, "INDEX_COUNT | ADDRESS[63:0] | | MAX_INSTANCES | OBJECT_ID_ADDRESS[63:0] | | INSTANCE_COUNT | VGT_DRAW_INITIATOR"}}},
	WaitRegMem:              {"WAIT_REG_MEM", []form{{6, 6, wait + " | REFERENCE | MASK | POLL_INTERVAL[15:0]"}}},
	IndirectBuffer: {"INDIRECT_BUFFER", []form{
		{3, 3, "ADDRESS[63:2] | | IB_SIZE[19:0] CHAIN[20] PRE_ENA[21] VALID[23] VMID[27:24] CACHE_POLICY[29:28]"},
		{13, 13, "MODE[1:0]=1:IF_THEN,IF_THEN_ELSE FUNCTION[10:8]=" + comparisons + " | COMPARE_ADDRESS[63:3] | | MASK[63:0] | | REFERENCE[63:0] |" +
			" | THEN_ADDRESS[63:2] | | THEN_SIZE[19:0] | ELSE_ADDRESS[63:2] | | ELSE_SIZE[19:0]"},
	}},
	CopyData: {"COPY_DATA", []form{{5, 5, "" +
		" SRC_SEL[3:0]=REGISTER,MEMORY,TC_L2,GDS,PERF,IMMEDIATE,ATOMIC_RETURN,GDS_ATOMIC_RETURN_0,GDS_ATOMIC_RETURN_1,GPU_CLOCK,SYSTEM_CLOCK" +
		" DST_SEL[11:8]=REGISTER,MEMORY_SYNC,TC_L2,GDS,PERF,MEMORY SRC_CACHE_POLICY[14:13]" +
		" COUNT_SEL[16]=32_BITS,64_BITS WR_CONFIRM[20] DST_CACHE_POLICY[26:25] ENGINE_SEL[31:30] |" +
		" SRC_ADDRESS[63:0] | | DST_ADDRESS[63:0]"}}},
	PFPSyncME:   {"PFP_SYNC_ME", []form{{1, 1, ""}}},
	SurfaceSync: {"SURFACE_SYNC", []form{{4, 4, "COHER_CNTL | COHER_SIZE | COHER_BASE | POLL_INTERVAL[15:0]"}}},
	CondWrite: {"COND_WRITE", []form{{8, 8, function + " POLL_SPACE[4]=REGISTER,MEMORY WRITE_SPACE[9:8]=REGISTER,MEMORY,SCRATCH WR_CONFIRM[20] |" +
		" POLL_ADDRESS[63:0] | | REFERENCE | MASK | WRITE_ADDRESS[63:0] | | DATA"}}},
	EventWrite: {"EVENT_WRITE", []form{
		{1, 1, event},
		{3, 3, event + " | ADDRESS[63:3]"},
	}},
	EventWriteEOP: {"EVENT_WRITE_EOP", []form{{5, 5, event + " | ADDRESS[47:2] | DST_SEL[17:16] INT_SEL[26:24] " + dataSelect + " | DATA[63:0]"}}},
	ReleaseMem: {"RELEASE_MEM", []form{{6, 7, event + " GCR_CNTL[23:12] CACHE_POLICY[26:25] EXECUTE[28] | DST_SEL[17:16]=MEMORY,TC_L2 INT_SEL[26:24]" +
		" " + dataSelect + " | ADDRESS[63:2] | | DATA[63:0] | | INT_CTXID"}}},
	DMAData: {"DMA_DATA", []form{{6, 6, "ENGINE_SEL[0] SRC_INDIRECT[1] DST_INDIRECT[2] SRC_CACHE_POLICY[14:13]" +
		" DST_SEL[21:20]=ADDRESS,GDS,NOWHERE,TC_L2 DST_CACHE_POLICY[26:25] SRC_SEL[30:29]=ADDRESS,GDS,DATA,TC_L2" +
		" CP_SYNC[31] | SRC_ADDRESS[63:0] | | DST_ADDRESS[63:0] | | BYTE_COUNT[25:0] SAS[26] DAS[27] SAIC[28]" +
		" DAIC[29] RAW_WAIT[30] DIS_WC[31]"}}},
	ContextRegRMW: {"CONTEXT_REG_RMW", []form{{3, 3, "REG_OFFSET[15:0] | MASK | DATA"}}},
	AcquireMem: {"ACQUIRE_MEM", []form{{6, 7, "COHER_CNTL[30:0] ENGINE_SEL[31] | COHER_SIZE[39:0] | | COHER_BASE[55:0] | | POLL_INTERVAL[15:0] |" +
		" GCR_CNTL[18:0]"}}},
	Rewind:              {"REWIND", []form{{1, 1, "OFFLOAD_ENABLE[24] VALID[31]"}}},
	LoadUConfigReg:      {"LOAD_UCONFIG_REG", []form{{4, maxBody, loadRanges}}},
	LoadSHReg:           {"LOAD_SH_REG", []form{{4, maxBody, loadRanges}}},
	LoadConfigReg:       {"LOAD_CONFIG_REG", []form{{4, maxBody, loadRanges}}},
	LoadContextReg:      {"LOAD_CONTEXT_REG", []form{{4, maxBody, loadRanges}}},
	LoadSHRegIndex:      {"LOAD_SH_REG_INDEX", []form{{4, 4, loadIndexed}}},
	LoadUConfigRegIndex: {"LOAD_UCONFIG_REG_INDEX", []form{{4, 4, loadIndexed}}},
	SetConfigReg:        {"SET_CONFIG_REG", []form{{1, maxBody, set}}},
	SetContextReg:       {"SET_CONTEXT_REG", []form{{1, maxBody, set}}},
	SetContextRegIndex:  {"SET_CONTEXT_REG_INDEX", []form{{1, maxBody, set}}},
	SetSHReg:            {"SET_SH_REG", []form{{1, maxBody, set}}},
	SetUConfigReg:       {"SET_UCONFIG_REG", []form{{1, maxBody, set}}},
	SetUConfigRegIndex:  {"SET_UCONFIG_REG_INDEX", []form{{1, maxBody, set}}},
	GetLODStats:         {"GET_LOD_STATS", []form{{4, 4, "BUFFER_SIZE | ADDRESS[63:6] | | INTERVAL[9:2] RESET_COUNT[17:10] RESET_FORCE[18] REPORT_AND_RESET[19] CACHE_POLICY[29:28]"}}},
	WaitRegMem64:        {"WAIT_REG_MEM64", []form{{8, 8, wait + " | REFERENCE[63:0] | | MASK[63:0] | | POLL_INTERVAL[15:0]"}}},
	SetSHRegIndex:       {"SET_SH_REG_INDEX", []form{{1, maxBody, set}}},
	LoadContextRegIndex: {"LOAD_CONTEXT_REG_INDEX", []form{{4, 4, loadIndexed}}},

	DispatchMeshIndirectMulti: {"DISPATCH_MESH_INDIRECT_MULTI", []form{{8, 8, "DATA_OFFSET | XYZ_DIM_LOC[15:0] DRAW_INDEX_LOC[31:16] |" +
		" USE_VGPRS[28] THREAD_TRACE_MARKER_ENABLE[29] COUNT_INDIRECT_ENABLE[30] DRAW_INDEX_ENABLE[31] | COUNT | COUNT_ADDRESS[63:2] | | STRIDE | VGT_DRAW_INITIATOR"}}},
	DispatchTaskMeshGfx:       {"DISPATCH_TASKMESH_GFX", []form{{3, 3, "XYZ_DIM_LOC[15:0] RING_ENTRY_LOC[31:16] | THREAD_TRACE_MARKER_ENABLE[31] | VGT_DRAW_INITIATOR"}}},
	DispatchTaskStateInit:     {"DISPATCH_TASK_STATE_INIT", []form{{2, 2, "ADDRESS[63:8]"}}},
	DispatchTaskMeshDirectACE: {"DISPATCH_TASKMESH_DIRECT_ACE", []form{{5, 5, "DIM_X | DIM_Y | DIM_Z | COMPUTE_DISPATCH_INITIATOR | RING_ENTRY_LOC[15:0]"}}},
	DispatchTaskMeshIndirectMultiACE: {"DISPATCH_TASKMESH_INDIRECT_MULTI_ACE", []form{{10, 10, "ADDRESS[63:2] | | RING_ENTRY_LOC[15:0] |" +
		" THREAD_TRACE_MARKER_ENABLE[0] COUNT_INDIRECT_ENABLE[1] DRAW_INDEX_ENABLE[2] XYZ_DIM_ENABLE[3] DRAW_INDEX_LOC[31:16] | XYZ_DIM_LOC[15:0] |" +
		" COUNT | COUNT_ADDRESS[63:2] | | STRIDE | COMPUTE_DISPATCH_INITIATOR"}}},

	0x17:                {name: "INDIRECT_BUFFER_END"},
	0x1d:                {name: "ATOMIC_GDS"},
	0x1f:                {name: "OCCLUSION_QUERY"},
	0x23:                {name: "PRED_EXEC"},
	0x32:                {name: "INDIRECT_BUFFER_PRIV"},
	0x33:                {name: "INDIRECT_BUFFER_CNST"},
	0x36:                {name: "DRAW_PREAMBLE"},
	0x3b:                {name: "COPY_DW"},
	0x41:                {name: "CP_DMA"},
	0x44:                {name: "ME_INITIALIZE"},
	0x48:                {name: "EVENT_WRITE_EOS"},
	PreambleCntl:        {name: "PREAMBLE_CNTL"},
	0x54:                {name: "PERFMON_CONTROL"},
	0x5a:                {name: "INTERRUPT"},
	0x5b:                {name: "GEN_PDEPTE"},
	0x5c:                {name: "INDIRECT_BUFFER_PASID"},
	PrimeUTCL2:          {name: "PRIME_UTCL2"},
	0x62:                {name: "LOAD_COMPUTE_STATE"},
	0x73:                {name: "SET_CONTEXT_REG_INDIRECT"},
	0x77:                {name: "SET_SH_REG_OFFSET"},
	0x78:                {name: "SET_QUEUE_REG"},
	0x7d:                {name: "SCRATCH_RAM_WRITE"},
	0x7e:                {name: "SCRATCH_RAM_READ"},
	0x80:                {name: "LOAD_CONST_RAM"},
	0x81:                {name: "WRITE_CONST_RAM"},
	0x83:                {name: "DUMP_CONST_RAM"},
	0x84:                {name: "INCREMENT_CE_COUNTER"},
	0x85:                {name: "INCREMENT_DE_COUNTER"},
	0x86:                {name: "WAIT_ON_CE_COUNTER"},
	0x88:                {name: "WAIT_ON_DE_COUNTER_DIFF"},
	SwitchBuffer:        {name: "SWITCH_BUFFER"},
	0x8c:                {name: "DISPATCH_DRAW_PREAMBLE"},
	0x8d:                {name: "DISPATCH_DRAW"},
	0x90:                {name: "FRAME_CONTROL"},
	0x91:                {name: "INDEX_ATTRIBUTES_INDIRECT"},
	WaitForWriteConfirm: {name: "WAIT_FOR_WRITE_CONFIRM"},
	0x94:                {name: "COND_PREEMPT"},
	HDPFlush:            {name: "HDP_FLUSH"},
	InvalidateTLBs:      {name: "INVALIDATE_TLBS"},
	0x9a:                {name: "DMA_DATA_FILL_MULTI"},
	0x9c:                {name: "DRAW_INDIRECT_COUNT_MULTI"},
	0x9d:                {name: "DRAW_INDEX_INDIRECT_COUNT_MULTI"},
	0x9e:                {name: "DUMP_CONST_RAM_OFFSET"},
	0xa0:                {name: "SET_RESOURCES"},
	0xa1:                {name: "MAP_PROCESS"},
	0xa2:                {name: "MAP_QUEUES"},
	0xa3:                {name: "UNMAP_QUEUES"},
	0xa4:                {name: "QUERY_STATUS"},
	0xa5:                {name: "RUN_LIST"},
	0xab:                {name: "CONTEXT_PUSH"},
	0xac:                {name: "CONTEXT_POP"},
	0xae:                {name: "EXECUTE_INDIRECT"},
	0xaf:                {name: "BUILD_UNTYPED_SRD"},
}
