/* bcryptprimitives.dll, which Go's runtime needs and Wine lacks before 8.15. */
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(void *bytes, ULONG size); /* RtlGenRandom */

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T size) { return SystemFunction036(bytes, (ULONG)size); }
