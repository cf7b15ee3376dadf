/* What the two files of the Vulkan driver share. */

/* Each returns RADV's function for an instance or a device. */
typedef void *finder(void *owner, const char *name);
extern finder *find_in_instance;

/* Returns what is to stand for one of RADV's functions. The instance is NULL if a device was asked. */
void *wrap_for_check(void *instance, const char *name, void *real);
