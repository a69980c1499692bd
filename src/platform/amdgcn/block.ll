; The parts of a workgroup that Rust cannot express. Address space 3 is shared memory, and 4 is
; constant.

@dynamic = external hidden addrspace(3) global [0 x i8], align 16
@counters = internal addrspace(3) global [2 x i32] undef, align 4

; The HSA packet that launched the kernel.
define linkonce_odr hidden ptr @device_atomic.packet() alwaysinline {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %generic = addrspacecast ptr addrspace(4) %packet to ptr
  ret ptr %generic
}

; The shared memory that the launch asked for. It follows all that is static.
define linkonce_odr hidden ptr @device_atomic.dynamic_shared() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @dynamic to ptr)
}

; Its offset in the workgroup's shared memory.
define linkonce_odr hidden i32 @device_atomic.dynamic_offset() alwaysinline {
  ret i32 ptrtoint (ptr addrspace(3) @dynamic to i32)
}

; Two words of shared memory, for the barriers that count.
define linkonce_odr hidden ptr @device_atomic.counters() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @counters to ptr)
}
