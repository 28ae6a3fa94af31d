// The server sends the package's module under this name.
export { Idiomorph } from 'idiomorph';
