/* A preload that does nothing: what the loader alone charges for having one. */
int empty_preload;
