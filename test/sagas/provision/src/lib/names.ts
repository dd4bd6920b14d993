export const TENANT_HEADER = 'tenant';
