import { startThrowawayPostgres } from '../../src/throwaway/postgres.js';

export default async function setup(project) {
  const postgres = await startThrowawayPostgres();
  project.provide('clusterUrl', postgres.url);
  return postgres.stop;
}
